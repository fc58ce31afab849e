// The copies that are under way between pools. transfer.ts posts and lands them.
import type { Defences, EngineConfig } from '../protocol/config';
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
  /** Where writes keep their order: the request whose pages must land first. */
  readonly behind?: number;
  /** Its poster was told that it failed, and will not hear that it has landed. */
  readonly givenUp?: true;
}

/** The transfer of each request that has one under way. */
export type Wire = Map<number, Transfer>;

/** Whether its poster is still waiting for a copy to land. */
export function isAwaited(wire: Wire, request: number): boolean {
  const transfer = wire.get(request);
  return transfer !== undefined && !transfer.givenUp;
}

/** Every chunk but the last ends on a page boundary, as only whole pages are sent. */
export function chunkPages({ chunkTokens, pageTokens }: EngineConfig): number {
  return Math.max(1, Math.floor(chunkTokens / pageTokens));
}

export function pagesOnTheWire({ path, landedPages, postedPages }: Transfer, { maxTransferPages }: Defences): number {
  const restOfChunk = path.chunkPages - (landedPages % path.chunkPages);
  return Math.min(postedPages - landedPages, restOfChunk, maxTransferPages ?? restOfChunk);
}
