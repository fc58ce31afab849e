import './page-table.css';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { hasPage } from '../../../protocol/pages';
import { Term } from '../../shell/glossary';
import type { Picture } from '../playback/picture';
import { tint } from '../playback/tenants';
import type { WorkerProps } from '../selection';
import { holdsOn } from './notice';

const MOST_SINGLE_ENTRIES = 32;
const MOST_RUNS = 64;

const MEANINGS: Record<TableRun['state'], string> = {
  filled: 'filled for it',
  awaited: 'reserved, and not filled so far',
  unfilled: 'reserved, and never filled',
  overwritten: 'filled, and then overwritten',
  reply: 'added for the reply',
};

/** The followed request's pages on decode, in order, and which of them its transfer filled. */
export function PageTable({ picture, controls }: Omit<WorkerProps, 'worker'>): JSX.Element {
  const { playback, lane, progress, request, pair } = picture;
  const joined = progress.tables.decode.length > MOST_SINGLE_ENTRIES;
  return (
    <div class="page-table" style={tint(playback, request.request)}>
      <span class="quiet">
        <Term of="page table" inFigure>
          Page table
        </Term>
      </span>
      <Tally picture={picture} />
      <p class={joined ? 'joined' : ''}>
        {tableRuns(picture, joined)
          .slice(0, MOST_RUNS)
          .map(({ firstPage, pages, state }, index) => {
            const meaning = `${joined ? plural(pages, 'page') : `Page ${firstPage}`}: ${MEANINGS[state]}`;
            return (
              <button
                key={index}
                type="button"
                tabIndex={-1}
                class={`entry is-${state}`}
                style={{ flexGrow: pages }}
                title={meaning}
                aria-label={meaning}
                onClick={() =>
                  controls.select({ kind: 'page', lane: lane.index, worker: pair.decode, page: firstPage })
                }
              >
                <span>{!joined && firstPage}</span>
              </button>
            );
          })}
      </p>
    </div>
  );
}

function Tally({ picture }: { picture: Picture }): JSX.Element | null {
  const { handles, postedPages, landedPages, transferDone, closed, readSlots, tables } = picture.progress;
  if (handles === 0) return null;
  const held = holdsOn(picture, picture.pair.decode).some(({ request }) => request === picture.request.request);
  if (closed.decode && readSlots === 0)
    return (
      <span class="tally">
        {count(handles)} reserved, then {held ? 'held back' : 'freed unread'}
      </span>
    );
  const missing = transferDone ? handles - landedPages : 0;
  const unsent = Math.min(missing, Math.max(0, handles - postedPages));
  const added = tables.decode.length - handles;
  return (
    <span class={`tally ${missing > 0 ? 'bad' : ''}`}>
      {count(handles)} reserved · {count(landedPages)} received
      {missing > unsent && ` · ${count(missing - unsent)} lost`}
      {unsent > 0 && ` · ${count(unsent)} never sent`}
      {added > 0 && <span> · {count(added)} more for the reply</span>}
    </span>
  );
}

/** Neighbouring entries of a request's page table on decode that are alike. */
interface TableRun {
  firstPage: number;
  pages: number;
  /** `awaited` may yet be filled. `unfilled` never was, though the transfer is said to be complete. */
  state: 'filled' | 'awaited' | 'unfilled' | 'overwritten' | 'reply';
}

/** From what happened to this request, and so it does not change when its pages go to another. */
function tableRuns({ progress, lane, frame, request }: Picture, joined: boolean): TableRun[] {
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
