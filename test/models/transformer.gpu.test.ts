import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { PageTable } from '../../src/protocol/page-table';
import { layoutOf } from '../../src/run/machine';
import { denseLlama, disagreements } from '../support/dense-llama';
import { gpu, openAs } from '../support/gpu';
import { keepingStores, oneLane, SEED } from '../support/scenarios';
import { openTiny, TINY, tinyBlobs } from '../support/tiny-llama';
import { faultyScenario, laneOn } from '../support/trained';

const tiny = await openTiny();
const BACKENDS = { hardware: gpu, software: await openAs('software') };

async function expectAgreement(kind, model, scenario, dense) {
  const [onGpu, onCpu] = [keepingStores(BACKENDS[kind]), keepingStores(cpuBackend)];
  const lane = await laneOn(model, scenario, onGpu.backend);
  expect(lane.digest).toBe((await laneOn(model, scenario, onCpu.backend)).digest);
  expect(disagreements(dense, lane.events, lane.plan.requests, scenario.deployment.pageTokens)).toEqual([]);
  const last = model.planes.at(-1).name;
  const [ours, theirs] = await Promise.all(
    [onGpu, onCpu].map(async ({ kept }) => new Float32Array((await kept[0].read('decode', last)).buffer)),
  );
  expect(ours.findIndex((number, at) => !(Math.abs(number - theirs[at]) < 1e-2))).toBe(-1);
  onGpu.kept[0].discard();
  return lane;
}

test('under any faults and defences, WGSL gives the CPU’s digest and a dense Llama’s tokens', {
  tags: ['slow'],
}, async () => {
  const [dense, verdicts] = [denseLlama(), new Set()];
  let runs = 0;
  const property = fc.asyncProperty(faultyScenario, async (scenario) => {
    const kind = runs++ % 2 === 0 ? 'hardware' : 'software';
    for (const { verdict } of (await expectAgreement(kind, tiny, scenario, dense)).requests) verdicts.add(verdict);
  });
  await fc.assert(property, { seed: SEED, numRuns: 25 });
  expect([...verdicts]).toEqual(expect.arrayContaining(['exposed', 'caught', 'correct']));
});

test.for(Object.keys(BACKENDS))(
  'so it does in f32, with other sizes, a checksum and batches of every width: %s',
  { tags: ['slow'] },
  async (kind) => {
    const config = { ...TINY, head_dim: 4, num_key_value_heads: 6, num_hidden_layers: 3, tie_word_embeddings: true };
    const requests = Array.from({ length: 10 }, (_, index) => ({
      at: 0,
      maxTokens: 30 - 2 * index,
      padToTokens: 20 + index,
    }));
    const scenario = oneLane({ decodePoolTokens: 512 }, requests, { defences: { checksum: true } });
    const { events } = await expectAgreement(
      kind,
      await openTiny(tinyBlobs(config, 'F32')),
      scenario,
      denseLlama(config),
    );
    expect(events.map((event) => event.requests?.length)).toEqual(expect.arrayContaining([1, 2, 3, 5, 9]));
  },
);

/** A prompt and the step after it, in pages that run backwards. */
async function predictionsOn(model, backend, promptTokens) {
  const pages = Math.ceil((promptTokens + 1) / 4);
  const store = backend.createStore(
    layoutOf({ pageTokens: 4, workers: [{ poolId: 'decode', poolPages: pages }] }, model),
  );
  const table = PageTable.of(Array.from({ length: pages }, (_, index) => [pages - 1 - index, 1]));
  const tokens = Array.from({ length: promptTokens }, (_, position) => (position * position) % TINY.vocab_size);
  const predictions = [];
  for (const sequence of [
    { position: 0, tokens },
    { position: promptTokens, tokens: [7] },
  ])
    predictions.push(
      ...(await model.forward(store, 'decode', { sequences: [{ table, ...sequence }], output: 'token' })),
    );
  store.destroy();
  return predictions.map(({ token, drewOn }) => ({ token, drewOn: drewOn.slice(0, 4) }));
}

async function expectSamePredictions(model, backend, promptTokens) {
  const near = ({ position, weight }) => ({ position, weight: expect.closeTo(weight, 3) });
  const expected = await predictionsOn(model, cpuBackend, promptTokens);
  expect(await predictionsOn(model, backend, promptTokens)).toEqual(
    expected.map(({ token, drewOn }) => ({ token, drewOn: drewOn.map(near) })),
  );
}

test.for(Object.keys(BACKENDS))('a prompt and the step after it draw on the same slots as on the CPU: %s', (kind) =>
  expectSamePredictions(tiny, BACKENDS[kind], 20),
);

test.for([
  ['a context in many splits, each of several steps', TINY, 330],
  ['six heads to one key head', { ...TINY, num_key_value_heads: 1 }, 70],
  ['the largest head', { ...TINY, num_attention_heads: 2, num_key_value_heads: 1, head_dim: 512 }, 6],
])('attention draws on the same slots as the CPU’s: %s', { tags: ['slow'] }, async ([, config, promptTokens]) => {
  await expectSamePredictions(config === TINY ? tiny : await openTiny(tinyBlobs(config)), gpu, promptTokens);
});

test('a matrix that is over the limit for a binding goes in pieces', { tags: ['slow'] }, async () => {
  const small = await openAs('hardware');
  Object.defineProperty(small.queue.gpu, 'largestBindingBytes', { value: 20_000 });
  await expectSamePredictions(await openTiny(), small, 12);
});

test('two requests that write one slot in one step leave the later one’s keys on both back ends', async () => {
  const table = PageTable.of([[1, 1]]);
  const sequences = [5, 9, 7].map((token) => ({ table, position: 0, tokens: [token], adapter: `a${token}` }));
  const keysAfter = async (backend, written) => {
    const store = backend.createStore(layoutOf({ pageTokens: 1, workers: [{ poolId: 'decode', poolPages: 2 }] }, tiny));
    await tiny.forward(store, 'decode', { sequences: written, output: 'token' });
    return [...new Float32Array((await store.read('decode', 'layer-0')).buffer)].map((number) => number.toFixed(3));
  };
  for (const backend of [gpu, cpuBackend])
    expect(await keysAfter(backend, sequences)).toEqual(await keysAfter(backend, sequences.slice(-1)));
});
