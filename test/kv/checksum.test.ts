import { deflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { copyModel } from '../../src/models/copy/model';
import { forward, storeOn, tableOfPages } from '../support/stores';

test('the checksum is Adler-32, as zlib computes it, of each page’s keys and then its values', async () => {
  const store = storeOn(cpuBackend, 64, 4);
  const pages = [3, 0, 2];
  const table = tableOfPages(pages);
  await forward(store, 'prefill', [{ table, position: 0, tokens: Array.from({ length: 150 }, (_, at) => at * 331) }]);
  const planes = await Promise.all(copyModel.planes.map(({ name }) => store.read('prefill', name)));
  const pageOf = (plane, page) => [...plane.subarray((page * plane.length) / 4, ((page + 1) * plane.length) / 4)];
  const words = pages.flatMap((page) => planes.flatMap((plane) => pageOf(plane, page)));
  const stream = deflateSync(Int32Array.from(words));
  expect(await store.checksum('prefill', table)).toBe(stream.readUInt32BE(stream.length - 4));
});
