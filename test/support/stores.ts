import { expect } from 'vitest';
import { copyModel } from '../../src/models/copy/model';
import { PageTable } from '../../src/protocol/page-table';
import { toRanges } from '../../src/protocol/pages';
import { ROLES } from '../../src/protocol/workers';
import { firstDifference } from './slots';

export const tableOfPages = (pages) => PageTable.of(toRanges(pages));

export const storeOn = (backend, pageTokens, poolPages, planes = copyModel.planes) =>
  backend.createStore({ pageTokens, pools: ROLES.map((id) => ({ id, pages: poolPages })), planes });

export const forward = (store, pool, sequences, output = 'none') =>
  copyModel.forward(store, pool, { sequences, output });

export const copyPages = (store, source, target) =>
  store.copy({ from: 'prefill', to: 'decode', source: toRanges(source), target: toRanges(target), marks: [] });

export async function expectEqualBytes(actual, expected) {
  for (const { id } of actual.layout.pools) {
    for (const { name } of actual.layout.planes) {
      expect([id, name, firstDifference(await actual.read(id, name), await expected.read(id, name))]).toEqual([
        id,
        name,
        -1,
      ]);
    }
  }
}
