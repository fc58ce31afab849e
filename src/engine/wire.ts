// The copies that are under way between pools. transfer.ts posts and lands them.
import type { Defences } from '../protocol/config';
import type { PageTable } from '../protocol/page-table';
import type { WorkerId } from '../protocol/workers';

/** Which pages a request's copies go between. These addresses are fixed, whoever holds the pages later. */
export interface TransferPath {
  readonly postedBy: WorkerId;
  readonly from: WorkerId;
  readonly to: WorkerId;
  readonly source: PageTable;
  readonly target: PageTable;
  /** The pages are posted in chunks of this many, and no batch spans two. */
  readonly chunkPages: number;
}

/** The pages between the two counts are on their way: one batch on the wire, and the rest not yet sent. */
interface Transfer {
  readonly path: TransferPath;
  readonly landedPages: number;
  readonly postedPages: number;
}

/** The transfer of each request that has one under way. */
export type Wire = Map<number, Transfer>;

export function pagesOnTheWire({ path, landedPages, postedPages }: Transfer, { maxTransferPages }: Defences): number {
  const restOfChunk = path.chunkPages - (landedPages % path.chunkPages);
  return Math.min(postedPages - landedPages, restOfChunk, maxTransferPages ?? restOfChunk);
}
