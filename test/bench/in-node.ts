// One workload in a process of its own, so that its peak memory is its own. Prints its time and that peak.

import { countFindings } from '../../src/audit/results';
import { seededRandom } from '../../src/base/random';
import { cpuBackend } from '../../src/kv/cpu/backend';
import { configOf, runScenario } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';
import { DEFAULT_SEARCH, explore } from '../../src/tools/explore/search';
import { replay } from '../../src/tools/replay/replay';
import { readTraffic } from '../../src/tools/replay/traffic';
import { mustAgree } from './timing';

const incident = BUILT_INS.get('incident');

async function simulate(scenario) {
  mustAgree('The run and its expectations', countFindings(await runScenario(planScenario(scenario), cpuBackend)), 0);
}

/** Each makes its input, and returns the work to time. That returns how many things it got through. */
const WORKLOADS = {
  /** The incident's first two lanes, with every size but the page's in proportion to the long prompt. */
  tokens(longTokens) {
    const scale = (sizes, ...names) => ({
      ...sizes,
      ...Object.fromEntries(names.map((name) => [name, Math.round((sizes[name] * longTokens) / 700_000)])),
    });
    return () =>
      simulate({
        ...incident,
        deployment: scale(incident.deployment, 'contextTokens', 'prefillPoolTokens', 'decodePoolTokens'),
        traffic: scale(incident.traffic, 'minTokens', 'maxTokens'),
        requests: [scale(incident.requests[0], 'padToTokens')],
        lanes: incident.lanes.slice(0, 2),
      });
  },
  requests: (count) => () =>
    simulate({
      ...incident,
      traffic: { ...incident.traffic, count, minTokens: 400, maxTokens: 2_800 },
      requests: [],
      lanes: [{ name: 'lane', rejection: 'placeholder' }],
    }),
  /** Lengths and a rate like those of the Mooncake conversation trace, with one prompt in a hundred over the limit. */
  replay(count) {
    const random = seededRandom(1, 0);
    const rows = Array.from({ length: count }, (_, index) => [
      300 * index,
      random(100) ? 1 + random(22_000) : 90_000 + random(30_000),
      1 + random(680),
    ]);
    const bytes = new TextEncoder().encode(['time_ms,prompt_tokens,output_tokens', ...rows].join('\n'));
    return async () => {
      const { lanes } = await replay(readTraffic(bytes), {
        contextTokens: 131_072,
        pageTokens: 64,
        prefillPoolTokens: 85_120,
        decodePoolTokens: 1_000_000,
      });
      const [buggy, fixed] = lanes.map(({ verdicts }) => verdicts);
      mustAgree('The harm in one lane and the rejections in the other', buggy.exposed + buggy.garbled, fixed.rejected);
      return count;
    };
  },
  explore: (maxStates) => async () => {
    const { scenario, requests } = planScenario(BUILT_INS.get('hardened'));
    return (await explore(configOf(scenario, scenario.lanes[1]), requests, { ...DEFAULT_SEARCH, maxStates })).states;
  },
};

const [name, size] = process.argv.slice(2);
const work = WORKLOADS[name](Number(size));
const startMs = performance.now();
const items = await work();
const ms = performance.now() - startMs;
console.log(
  JSON.stringify({
    size: Number(size),
    ms,
    peakMb: process.resourceUsage().maxRSS / 1024,
    perSecond: items && (1000 * items) / ms,
  }),
);
