// One workload in a process of its own, so that its peak memory is its own. Prints its time and that peak.

import { countFindings } from '../../src/audit/results';
import { seededRandom } from '../../src/base/random';
import { cpuBackend } from '../../src/kv/host/store';
import { runScenario } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';
import { readTraffic } from '../../src/tools/replay/read/traffic';
import { checkPair, replay } from '../../src/tools/replay/replay';
import { mustAgree } from './timing.js';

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
  /** All at once, each with a slow write that outlasts its client, so that thousands of timers run together. */
  crowd: (count) => () =>
    simulate({
      version: 1,
      deployment: { contextTokens: 64, pageTokens: 8, prefillPoolTokens: 2 ** 20, decodePoolTokens: 2 ** 20 },
      requests: Array.from({ length: count }, (_, index) => ({
        id: `r${index}`,
        tenant: `t${index % 7}`,
        prompt: 'a b a',
        at: 0,
        faults: [
          { kind: 'slow-transfer', msPerPage: 400_000 },
          { kind: 'disconnect', afterMs: 300_000 },
        ].slice(0, index % 3),
      })),
      lanes: [{ name: 'lane', rejection: 'at-admission', defences: { deferredRelease: true, holdMs: 600_000 } }],
    }),
  /** One prompt in pages of one token, each sent as a batch of its own. */
  batches: (padToTokens) => () =>
    simulate({
      version: 1,
      deployment: { contextTokens: 2 ** 21, pageTokens: 1, prefillPoolTokens: 2 ** 21, decodePoolTokens: 2 ** 21 },
      requests: [{ id: 'a', tenant: 'a', prompt: 'a b c a', padToTokens, maxTokens: 2 }],
      lanes: [{ name: 'lane', rejection: 'at-admission', defences: { maxTransferPages: 1 } }],
    }),
  pair: (count) => onFleet(count, 1, 1),
  fleet: (count) => onFleet(count, 4, 8),
  replay: (count) => replayOf(count, 64),
  replayInPagesOfOne: (count) => replayOf(count, 1),
};

/** Overlapping requests, so that each of the decode workers has a smaller batch than one alone would. */
function onFleet(count, prefills, decodes) {
  const workers = (length) => Array.from({ length }, () => ({}));
  return () =>
    simulate({
      ...incident,
      deployment: { ...incident.deployment, prefillWorkers: workers(prefills), decodeWorkers: workers(decodes) },
      traffic: { ...incident.traffic, count, minTokens: 400, maxTokens: 2_800, everyMs: 30 },
      requests: [],
      lanes: [{ name: 'lane', rejection: 'placeholder' }],
    });
}

/** Lengths and a rate like those of the Mooncake conversation trace, with one prompt in a hundred over the limit. */
function replayOf(count, pageTokens) {
  const random = seededRandom(1, 0);
  const rows = Array.from({ length: count }, (_, index) => [
    300 * index,
    random(100) ? 1 + random(22_000) : 90_000 + random(30_000),
    1 + random(680),
  ]);
  const bytes = new TextEncoder().encode(['time_ms,prompt_tokens,output_tokens', ...rows].join('\n'));
  return async () => {
    const sizes = { contextTokens: 131_072, pageTokens, prefillPoolTokens: 85_120, decodePoolTokens: 1_000_000 };
    const traffic = await readTraffic([{ name: 'trace', bytes: () => bytes }]);
    const [buggy, fixed] = (await replay(traffic, checkPair(sizes))).lanes.map(({ verdicts }) => verdicts);
    mustAgree('The harm in one lane and the rejections in the other', buggy.exposed + buggy.garbled, fixed.rejected);
    return count;
  };
}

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
