// How a pool is laid out. It is several planes: each is an array of 16-byte rows, so many to a page.

import { sum } from '../base/collections';
import { required } from '../base/required';
import type { PageRange } from '../protocol/pages';
import type { PoolConfig, PoolId } from '../protocol/workers';

export const ROW_BYTES = 16;
export const ROW_WORDS = 4;

/** One part of what a model keeps for each token. How a page's rows are ordered is the model's own affair. */
export interface SlotPlane {
  name: string;
  slotRows: number;
}

export interface StoreLayout {
  pageTokens: number;
  pools: readonly PoolConfig[];
  planes: readonly SlotPlane[];
  /** Gives zeros for one pool's planes on the CPU, for a model whose kernels reach only memory of their own. */
  hostMemory?: (bytes: number) => Uint8Array;
}

export function slotBytesOf(planes: readonly SlotPlane[]): number {
  return ROW_BYTES * sum(planes.map((plane) => plane.slotRows));
}

/** For a plane of marks, or one of the model's. */
export function rowsPerPage({ pageTokens, planes }: StoreLayout, plane: string): number {
  if (plane === 'pageTags') return 1;
  if (plane === 'canary') return pageTokens;
  return (
    pageTokens *
    required(
      planes.find(({ name }) => name === plane),
      'plane',
    ).slotRows
  );
}

export function pagesIn({ pools }: StoreLayout, pool: PoolId): number {
  return required(
    pools.find(({ id }) => id === pool),
    'pool',
  ).pages;
}

/** All of the model's planes, in every pool. */
export function storeBytes({ pageTokens, pools, planes }: StoreLayout): number {
  return sum(pools.map(({ pages }) => pages)) * pageTokens * slotBytesOf(planes);
}

/** An out-of-range read on a GPU may return other data from the same buffer, which would fake a leak. */
export function checkPages(layout: StoreLayout, pool: PoolId, pages: readonly PageRange[]): void {
  const limit = pagesIn(layout, pool);
  for (const [first, count] of pages) {
    if (Number.isInteger(first) && first >= 0 && first + count <= limit) continue;
    throw new RangeError(`Page ${first < 0 ? first : first + count - 1} is outside the ${pool} pool of ${limit} pages`);
  }
}

export function planeBytes(layout: StoreLayout, pool: PoolId, plane: string): number {
  return pagesIn(layout, pool) * rowsPerPage(layout, plane) * ROW_BYTES;
}
