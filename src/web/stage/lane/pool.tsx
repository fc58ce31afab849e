import type { JSX } from 'preact';
import { poolOf } from '../../../audit/ledger';
import { capitalise, count, plural } from '../../../base/format';
import { type Role, roleOf } from '../../../protocol/workers';
import { PoolMap } from '../map/pool-map';
import type { Picture } from '../playback/picture';
import { BRIEF_PAGES, PageGrid, type PoolProps } from './page-grid';
import { WorkerStrip } from './worker-strip';

/** Past these a pool's words cannot all be shown at once, and it becomes a map. */
const MAX_GRID_PAGES = 32;
const MAX_GRID_PAGE_TOKENS = 16;

/** The pool of the followed request's worker, or of the one whose page is being inspected. */
export function PoolView({ picture, side: role, controls }: Omit<PoolProps, 'worker'> & { side: Role }): JSX.Element {
  const { selection } = controls;
  const inspected = selection?.kind === 'page' && selection.lane === picture.lane.index ? selection.worker : undefined;
  const worker = inspected && roleOf(inspected) === role ? inspected : picture.pair[role];
  const props = { picture, worker, controls };
  const { pages } = poolOf(picture.ledger, worker);
  const readable = pages <= MAX_GRID_PAGES && picture.config.pageTokens <= MAX_GRID_PAGE_TOKENS;

  return (
    <div class="pool" data-part={role} style={{ '--pages': readable ? pages : role === 'decode' ? 24 : 16 }}>
      <p class="pool-heading">
        <b>
          {capitalise(worker)} pool
          {readable && controls.brief && pages > BRIEF_PAGES && `, first ${BRIEF_PAGES} pages`}
        </b>
        <span>
          {plural(pages, 'page')}, {count(pages * picture.config.pageTokens)} slots
        </span>
        {worker === picture.pair.decode && <Tally picture={picture} />}
      </p>
      <WorkerStrip {...props} />
      {readable ? (
        <PageGrid {...props} />
      ) : (
        <PoolMap {...props} key={`${worker}/${pages}/${picture.config.pageTokens}`} />
      )}
    </div>
  );
}

function Tally({ picture }: { picture: Picture }): JSX.Element | null {
  const { handles, postedPages, landedPages, transferDone, closed, readSlots } = picture.progress;
  if (handles === 0) return null;
  if (closed.decode && readSlots === 0) return <span class="tally">{count(handles)} reserved, then freed unread</span>;
  const missing = transferDone ? handles - landedPages : 0;
  return (
    <span class={`tally ${missing > 0 ? 'bad' : ''}`}>
      {count(handles)} reserved · {count(landedPages)} received
      {missing > 0 && ` · ${count(missing)} ${postedPages < handles ? 'never sent' : 'lost'}`}
    </span>
  );
}
