import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { KEY_PLANE } from '../../src/models/copy/circuit';
import { PageTable } from '../../src/protocol/page-table';
import { PAGE_SIZES } from '../../src/scenario/limits';
import { gpu, openAs } from '../support/gpu';
import { SEED } from '../support/scenarios';
import { rowOf } from '../support/slots';
import { copyPages, expectEqualBytes, forward, storeOn, tableOfPages } from '../support/stores';

test.for(['hardware', 'software'])(
  'the kernels agree with their twins on shuffled and shared pages of every size: %s',
  { tags: ['slow'] },
  async (kind) => {
    const backend = await openAs(kind);
    const pages = fc.array(fc.nat(5), { minLength: 4, maxLength: 4 });
    const distinct = fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 4, maxLength: 4 });
    const outputs = fc.constantFrom('token', 'explained');
    const property = fc.asyncProperty(
      fc.constantFrom(...PAGE_SIZES),
      distinct,
      pages,
      pages,
      outputs,
      fc.nat(),
      async (pageTokens, source, a, b, output, seed) => {
        const length = 3 * pageTokens + 1 + (seed % pageTokens);
        const tokens = Array.from({ length }, (_, index) => (((seed % 997) + index) ** 2 % 7) * 5000);
        const cursor = (seed % (length + 1)) - 1;
        const batch = [a, b].map((own, index) => ({
          table: tableOfPages(own),
          position: length - 1,
          tokens: [5000 * index],
          cursor,
        }));
        const exercise = async (each) => {
          const store = storeOn(each, pageTokens, 6);
          await forward(store, 'prefill', [{ table: tableOfPages(source), position: 0, tokens }]);
          copyPages(store, [...source, ...source], [...a, ...b]);
          store.clear('decode', [[seed % 6, 1]]);
          return { store, predictions: await forward(store, 'decode', batch, output) };
        };
        const [onGpu, onCpu] = [await exercise(backend), await exercise(cpuBackend)];
        expect(onGpu.predictions).toEqual(onCpu.predictions);
        await expectEqualBytes(onGpu.store, onCpu.store);
        onGpu.store.destroy();
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: 120 });
  },
);

test('a tie goes to the first slot after the cursor, across workgroups, and wraps round', async () => {
  const [store, length] = [storeOn(gpu, 16, 512), 7_001];
  const table = PageTable.of([
    [200, 312],
    [0, 200],
  ]);
  const tokens = Array.from({ length }, (_, at) => 1 + (at % 1_000));
  await forward(store, 'decode', [{ table, position: 0, tokens }]);
  const batch = [undefined, 1_001, 2_047, 5_500, 6_001].map((cursor) => ({
    table,
    position: length - 1,
    tokens: [1],
    cursor,
  }));
  expect((await forward(store, 'decode', batch, 'token')).map(({ cursor }) => cursor)).toEqual([
    1_001, 2_001, 3_001, 6_001, 1_001,
  ]);
  store.destroy();
});

test('a key is the four values before it, newest first, read through the page table', async () => {
  const [store, table] = [storeOn(gpu, 2, 4), tableOfPages([3, 0, 2])];
  await forward(store, 'prefill', [{ table, position: 0, tokens: [0, 11, 12] }]);
  await forward(store, 'prefill', [{ table, position: 3, tokens: [13, 14] }]);
  const { buffer } = await store.read('prefill', KEY_PLANE);
  // Position 4 is the first slot of page 2, whose eight rows are its two slots' in turn.
  expect([16, 18, 20, 22].map((row) => [...new Int8Array(buffer, row * 16, 16)])).toEqual([13, 12, 11, 0].map(rowOf));
});

test.each(['token', 'explained'])(
  'the largest pool fits the default limits, even in pages of one token: %s',
  { tags: ['slow'] },
  async (output) => {
    const length = 2 ** 21;
    const store = storeOn(gpu, 1, length);
    const tokens = new Uint16Array(length).fill(5);
    tokens.set([9, 777, 9], length - 3);
    const predictions = await forward(
      store,
      'prefill',
      [{ table: PageTable.of([[0, length]]), position: 0, tokens }],
      output,
    );
    expect(predictions.map(({ token, cursor }) => [token, cursor])).toEqual([[777, length - 2]]);
    store.destroy();
  },
);
