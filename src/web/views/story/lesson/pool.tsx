import './pool.css';
import { range } from 'd3';
import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { poolOf } from '../../../../audit/ledger';
import { capitalise } from '../../../../base/format';
import type { Role } from '../../../../protocol/workers';
import { Dialog } from '../../../shell/dialog';
import { useRovingFocus } from '../../../shell/hooks/use-roving-focus';
import { useSize } from '../../../shell/hooks/use-size';
import { Slots } from '../../../stage/inspect/slots';
import { describePage } from '../../../stage/machine/page-grid';
import { type PageState, type Picture, pageState } from '../../../stage/playback/picture';
import type { Playback } from '../../../stage/playback/playback';
import { tint } from '../../../stage/playback/tenants';
import { piecesOf, tokensOfRun } from '../../../stage/playback/text';
import { Part } from './part';

const SMALLEST_PX = 11;

interface PoolProps {
  picture: Picture;
  of: Role;
  columns: number;
  caption: ComponentChildren;
  /** Until workers are explained, it is just "the pool". */
  unnamed?: boolean;
}

/** A worker's pool, with each page's words as large as they fit. */
export function Pool({ picture, of: role, columns, caption, unnamed }: PoolProps): JSX.Element {
  const { playback, ledger, attended, pair } = picture;
  const worker = pair[role];
  const { pages } = poolOf(ledger, worker);
  const [opened, setOpened] = useState<number | null>(null);
  const roving = useRovingFocus(pages);
  const source = attended?.token.source.worker === worker ? attended.token.source : undefined;
  const rows = Math.ceil(pages / columns);
  return (
    <Part
      colour={unnamed ? 'pool' : role}
      name={unnamed ? 'The pool' : capitalise(role)}
      caption={caption}
      class={`large-pool of-${role}`}
      style={{ '--columns': columns, '--rows': rows }}
    >
      <div class="leaves">
        {range(pages).map((page) => {
          const state = pageState(ledger, worker, page);
          const { writer, holder, stale } = state;
          const kind = writer === undefined ? 'blank' : stale ? 'stale' : 'in-use';
          return (
            <button
              key={page}
              type="button"
              class={`leaf ${kind} ${holder === undefined ? '' : 'held'} ${source?.page === page ? 'read' : ''}`}
              style={{ ...tint(playback, writer), ...tint(playback, holder, '--holder') }}
              title={describePage(playback, page, state)}
              onClick={() => setOpened(page)}
              {...roving(page)}
            >
              <Words playback={playback} state={state} lit={source?.page === page ? source.offset : undefined} />
              <small>
                <b>{page}</b> <span>{labelOf(playback, state)}</span>
              </small>
            </button>
          );
        })}
      </div>
      {opened !== null && (
        <Dialog title={`Inside page ${opened}`} onClose={() => setOpened(null)}>
          <p>
            {describePage(playback, opened, pageState(ledger, worker, opened))}. Each of its {ledger.pageTokens} slots
            has room for one note. The memory holds only the numbers: no word, and no owner’s name.
          </p>
          <Slots picture={picture} contents={pageState(ledger, worker, opened).contents} />
        </Dialog>
      )}
    </Part>
  );
}

function labelOf(playback: Playback, { writer, holder, stale, contents }: PageState): string {
  const whose = writer === undefined ? undefined : playback.requestAt(writer).tenant;
  if (!whose) return holder === undefined ? 'never used' : 'reserved, empty';
  if (holder === undefined) return `free, was ${whose}`;
  if (stale) return `left by ${whose}`;
  return contents[0]?.reply ? `reply to ${whose}` : `in use, ${whose}`;
}

function Words({ playback, state, lit }: { playback: Playback; state: PageState; lit?: number }): JSX.Element {
  const box = useRef<HTMLSpanElement>(null);
  const size = useSize(box);
  const slots = state.contents.flatMap((run) =>
    piecesOf(playback, tokensOfRun(playback, run)).map((piece, index) => ({ piece, run, offset: run.offset + index })),
  );
  useLayoutEffect(() => void (box.current && shrinkToFit(box.current)), [slots.map(({ piece }) => piece).join(), size]);
  return (
    <span class="text" ref={box}>
      {slots.map(({ piece, run, offset }) => (
        <span key={offset} class={offset === lit ? 'lit' : run.placeholder ? 'placeholder' : undefined}>
          {piece}
          {piece.endsWith('↵') && <wbr />}
        </span>
      ))}
    </span>
  );
}

/** What does not fit at the smallest size ends in an ellipsis. */
function shrinkToFit(box: HTMLElement): void {
  box.style.fontSize = '';
  box.style.overflowWrap = 'normal';
  const overflows = (): boolean => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth;
  let px = Number.parseFloat(getComputedStyle(box).fontSize);
  while (overflows() && px > SMALLEST_PX) {
    px = Math.max(SMALLEST_PX, 0.94 * px);
    box.style.fontSize = `${px}px`;
  }
  box.style.overflowWrap = '';
  box.toggleAttribute('data-cut', overflows());
}
