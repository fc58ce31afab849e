import { hasPage } from '../../../protocol/pages';
import type { Picture } from './picture';

/** Neighbouring entries of a request's page table on decode that are alike. */
export interface TableRun {
  firstPage: number;
  pages: number;
  /** `awaited` may yet be filled. `unfilled` never was, though the transfer is said to be complete. */
  state: 'filled' | 'awaited' | 'unfilled' | 'overwritten' | 'reply';
}

/** From what happened to this request, and so it does not change when its pages go to another. */
export function tableRuns({ progress, lane, frame, request }: Picture, joined: boolean): TableRun[] {
  const overwritten = lane.overwrites.flatMap((each) =>
    each.victim === request.request && each.frame <= frame ? each.pages : [],
  );
  const runs: TableRun[] = [];
  progress.tables.decode.forEach((page, index) => {
    let state: TableRun['state'] = progress.transferDone ? 'unfilled' : 'awaited';
    if (hasPage(overwritten, page)) state = 'overwritten';
    else if (index >= progress.handles) state = 'reply';
    else if (hasPage(progress.filled, page)) state = 'filled';
    const last = runs.at(-1);
    if (joined && last?.state === state) last.pages++;
    else runs.push({ firstPage: page, pages: 1, state });
  });
  return runs;
}
