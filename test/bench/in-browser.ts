// The measurements that need WebGPU. run.js calls them in Chromium.

import { cpuBackend } from '../../src/kv/cpu/backend';
import { openGpuBackend } from '../../src/kv/webgpu/backend';
import { GpuQueue } from '../../src/kv/webgpu/queue';
import { runScenario } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';
import { DEFENCES, NO_DEFENCE, withDefences } from '../../src/tools/matrix/catalogue';
import { measureAttention } from './attention';
import { mustAgree, race } from './timing';

const gpu = openGpuBackend(navigator.gpu);
const digests = ({ lanes }) => lanes.map(({ digest }) => digest);

const HEALTHY = {
  version: 1,
  deployment: { contextTokens: 16_384, pageTokens: 64, prefillPoolTokens: 65_536, decodePoolTokens: 65_536 },
  traffic: { count: 20, tenants: ['clinic', 'payments'], minTokens: 4_000, maxTokens: 16_000, everyMs: 100 },
  requests: [],
};

async function emptyDispatch(device) {
  const code = `@group(0) @binding(0) var<storage, read> job: array<u32>;
    @group(0) @binding(1) var<storage, read_write> results: array<u32>;
    @compute @workgroup_size(1) fn main() { results[0] = job[0]; }`;
  const kernel = await device.createComputePipelineAsync({
    layout: 'auto',
    compute: { module: device.createShaderModule({ code }) },
  });
  const queue = new GpuQueue(device, () => undefined);
  const results = queue.results(4);
  return () => queue.query(Uint32Array.of(1), [{ kernel, buffers: [results], groups: [1, 1] }], results, 4);
}

globalThis.bench = {
  adapter: async () => (await gpu).detail,

  attention: async ({ tokens, rounds }) => measureAttention(await gpu, tokens, rounds),

  async backends({ scenario, rounds }) {
    // One plan serves both, so the dense reference is worked out here and timed for neither.
    const plan = planScenario(BUILT_INS.get(scenario));
    const runs = { webgpu: async () => runScenario(plan, await gpu), cpu: () => runScenario(plan, cpuBackend) };
    mustAgree('The webgpu and cpu digests', digests(await runs.webgpu()), digests(await runs.cpu()));
    const backend = await gpu;
    let roundTrips = 0;
    // Every token waits for the one before it, so no kernel can make a run quicker than this many empty dispatches.
    await runScenario(plan, cpuBackend, () => ({
      onStep: ({ events }) => {
        roundTrips += events.filter(({ kind }) => kind === 'sampled').length;
      },
    }));
    const waitForNothing = await emptyDispatch(backend.device);
    const onlyWaiting = async () => {
      for (let trip = 0; trip < roundTrips; trip++) await waitForNothing();
    };
    return { roundTrips, ...(await race(rounds, { ...runs, onlyWaiting })) };
  },

  async defences({ rounds }) {
    const { scenario, requests } = planScenario({ ...HEALTHY, lanes: [{ name: 'lane', rejection: 'placeholder' }] });
    const runWith = (defences) => async () =>
      runScenario(
        { requests, scenario: { ...scenario, lanes: [withDefences(scenario, scenario.lanes[0], defences)] } },
        await gpu,
      );
    const runs = Object.fromEntries([
      [NO_DEFENCE, runWith([])],
      ...DEFENCES.map((defence) => [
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
