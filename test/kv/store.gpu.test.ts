// The store knows nothing of a model, so these use slots of another shape than the copy model's.

import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { tagOf, tagRows } from '../../src/kv/marks';
import { defineKernel, groupsFor } from '../../src/kv/webgpu/kernels';
import { PageTable } from '../../src/protocol/page-table';
import { fromRanges } from '../../src/protocol/pages';
import { gpu } from '../support/gpu';
import { copyPages, expectEqualBytes, storeOn, tableOfPages } from '../support/stores';

const PLANES = [
  { name: 'wide', slotRows: 3 },
  { name: 'narrow', slotRows: 1 },
];
const fillKernel = defineKernel(
  'fill',
  `@group(1) @binding(1) var<storage, read_write> plane: array<Row>;
  @compute @workgroup_size(GROUP_SIZE) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    plane[id.x] = (Row(0u, 1u, 2u, 3u) + 4u * id.x) * 0x9e3779b1u;
  }`,
  ['write'],
)({});

/** Two stores whose prefill pools hold the same arbitrary bytes. */
async function filledStores(pageTokens, pages) {
  const [onGpu, onCpu] = [gpu, cpuBackend].map((backend) => storeOn(backend, pageTokens, pages, PLANES));
  for (const { name, slotRows } of PLANES) {
    const groups = groupsFor([pages * pageTokens * slotRows]);
    onGpu.queue.run([], [{ kernel: onGpu.bind(fillKernel, [['prefill', name]]), groups }]);
    onCpu.plane('prefill', name).write(0, await onGpu.read('prefill', name));
  }
  return [onGpu, onCpu];
}

test('checksums agree where their sums would overflow a word', async () => {
  const table = tableOfPages(Array.from({ length: 1_024 }, (_, page) => page ^ 5));
  const [onGpu, onCpu] = await filledStores(256, 1_024);
  expect(await onGpu.checksum('prefill', table)).toBe(await onCpu.checksum('prefill', table));
  expect(await onGpu.checksum('prefill', table)).not.toBe(await onGpu.checksum('decode', table));
  onGpu.destroy();
});

test('long runs of pages and scattered ones are copied alike, the last copy to a page winning', async () => {
  const both = await filledStores(64, 64);
  for (const store of both) {
    copyPages(
      store,
      fromRanges([
        [3, 20],
        [40, 10],
      ]),
      fromRanges([
        [30, 15],
        [35, 15],
      ]),
    );
    copyPages(store, [9, 2, 60], [1, 5, 1]);
    store.clear('decode', [[33, 3]]);
  }
  await expectEqualBytes(...both);
  expect((await both[0].read('decode', 'wide')).some(Boolean)).toBe(true);
  both[0].destroy();
});

test('a page outside the pool, or a position past its table, never reaches a kernel', async () => {
  for (const store of await filledStores(64, 4)) {
    expect(() => copyPages(store, [0], [4])).toThrow('Page 4 is outside the decode pool');
    await expect(store.checksum('decode', tableOfPages([4]))).rejects.toThrow('Page 4 is outside the decode pool');
    await expect(
      store.verify('decode', 'canary', [{ table: tableOfPages([0]), count: 65, expected: 0 }]),
    ).rejects.toThrow('has no entry 1');
  }
});

test('tables stay right as they grow, and as more come than their buffer holds', async () => {
  const store = storeOn(gpu, 1, 2 ** 16, PLANES);
  let growing = PageTable.EMPTY;
  const answers = [];
  for (let round = 0; round < 40; round++) {
    growing = growing.concat([[2 * round, 1]]);
    store.stamp('decode', 'pageTags', [{ table: growing, first: round, rows: tagRows(7, 1) }]);
    const other = { table: PageTable.of([[100, 9_000]]), count: 9_000, expected: 1 };
    answers.push(store.verify('decode', 'pageTags', [{ table: growing, count: round + 1, expected: tagOf(7) }, other]));
  }
  expect(new Set((await Promise.all(answers)).map(String))).toEqual(new Set(['true,false']));
  store.destroy();
});
