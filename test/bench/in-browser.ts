// The measurements that need WebGPU. run.js calls them in Chromium.

import { cpuBackend } from '../../src/kv/host/store';
import { openGpuBackend } from '../../src/kv/webgpu/backend';
import { runScenario } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';
import { NO_DEFENCE, withDefences } from '../../src/tools/matrix/combine';
import { DEFENCES } from '../../src/tools/matrix/defences';
import { countingCalls } from '../support/gpu-calls';
import { measureAttention } from './attention';
import { measureModelOnCpu, measureModelOnGpu } from './model';
import { mustAgree, race } from './timing.js';

const gpu = openGpuBackend(navigator.gpu);
const digests = ({ lanes }) => lanes.map(({ digest }) => digest);

const HEALTHY = {
  version: 1,
  deployment: { contextTokens: 16_384, pageTokens: 64, prefillPoolTokens: 65_536, decodePoolTokens: 65_536 },
  traffic: { count: 20, tenants: ['clinic', 'payments'], minTokens: 4_000, maxTokens: 16_000, everyMs: 100 },
  requests: [],
};

globalThis.bench = {
  adapter: async () => (await gpu).detail,

  attention: async ({ tokens, rounds }) => measureAttention(await gpu, tokens, rounds),

  modelOnCpu: measureModelOnCpu,

  modelOnGpu: async (options) => measureModelOnGpu(await gpu, options),

  async backends({ scenario, rounds }) {
    // One plan serves both, so the dense reference is worked out here and timed for neither.
    const plan = planScenario(BUILT_INS.get(scenario));
    const runs = { webgpu: async () => runScenario(plan, await gpu), cpu: () => runScenario(plan, cpuBackend) };
    const { result, calls } = await countingCalls(runs.webgpu);
    mustAgree('The webgpu and cpu digests', digests(result), digests(await runs.cpu()));
    return { calls, ms: await race(rounds, runs) };
  },

  async defences({ rounds, healthyRequests }) {
    const { scenario, requests } = planScenario({
      ...HEALTHY,
      traffic: { ...HEALTHY.traffic, count: healthyRequests },
      lanes: [{ name: 'lane', rejection: 'placeholder' }],
    });
    const runWith = (defences) => async () =>
      runScenario(
        { requests, scenario: { ...scenario, lanes: [withDefences(scenario, scenario.lanes[0], defences)] } },
        await gpu,
      );
    const runs = Object.fromEntries([
      [NO_DEFENCE, runWith([])],
      ...DEFENCES.filter(({ change }) => !change.fixes).map((defence) => [
        defence.name,
        runWith([{ ...defence, change: defence.changeAtScale ?? defence.change }]),
      ]),
    ]);
    for (const [name, run] of Object.entries(runs)) {
      mustAgree(
        `Healthy traffic and ${name}`,
        ['correct'],
        [...new Set((await run()).lanes[0].requests.map(({ verdict }) => verdict))],
      );
    }
    return race(rounds, runs);
  },
};
