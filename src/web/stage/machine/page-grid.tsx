import './page-grid.css';
import { greatest, range } from 'd3';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { poolOf } from '../../../audit/ledger';
import { CODE_LENGTH, ROW_WEIGHTS } from '../../../models/copy/circuit';
import { hasPage } from '../../../protocol/pages';
import { useRovingFocus } from '../../shell/hooks/use-roving-focus';
import { type Size, useSize } from '../../shell/hooks/use-size';
import { MARKER_MOVED } from '../lane/source-line';
import { type PageState, pageState, tableIn } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { tenantBadge, tint } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';
import type { PoolProps } from '../selection';
import { holdsOn, overwritesOn } from './notice';

/** Words fit best in a page this much wider than it is tall. */
const PAGE_ASPECT = 2;

/** A pool small enough to read: one button a page, with its words where they fit. */
export function PageGrid({ picture, worker, controls }: PoolProps): JSX.Element {
  const { playback, lane, ledger, attended } = picture;
  const grid = useRef<HTMLDivElement>(null);
  const { pages } = poolOf(ledger, worker);
  const size = useSize(grid);
  const columns = columnsFor(pages, size);
  useLayoutEffect(() => void grid.current?.dispatchEvent(new Event(MARKER_MOVED, { bubbles: true })), [size]);
  // Words that do not fit are marked as missing.
  useLayoutEffect(() => {
    const all = [...(grid.current?.querySelectorAll('.words') ?? [])];
    const cut = all.map((words) => words.scrollHeight > words.clientHeight + 2);
    for (const [index, words] of all.entries()) words.toggleAttribute('data-cut', cut[index]);
  });
  const roving = useRovingFocus(pages);
  const source = attended?.token.source.worker === worker ? attended.token.source : undefined;
  const [overwrites, holds] = [overwritesOn(picture, worker), holdsOn(picture, worker)];
  const { selection } = controls;
  const chosen = selection?.kind === 'page' && selection.lane === lane.index && selection.worker === worker;
  return (
    <div ref={grid} class="page-grid" style={{ '--columns': columns, '--rows': Math.ceil(pages / columns) }}>
      {range(pages).map((page) => {
        const state = pageState(ledger, worker, page);
        const score = source && attended?.pageScores?.[tableIn(picture, worker).indexOf(page)];
        const overwritten = overwrites.some(
          ({ pages, by, how }) => (how !== 'transfer' || by === state.writer) && hasPage(pages, page),
        );
        const classes = [
          'page',
          state.writer !== undefined && (state.stale && !overwritten ? 'stale' : 'in-use'),
          state.holder !== undefined && 'held',
          state.cached && 'cached',
          holds.some(({ pages }) => hasPage(pages, page)) && 'kept-back',
          overwritten && 'overwritten',
          source?.page === page && 'attended',
          chosen && selection.page === page && 'chosen',
        ];
        const description = describePage(playback, page, state) + (overwritten ? ', overwritten' : '');
        return (
          <button
            key={page}
            type="button"
            class={classes.filter(Boolean).join(' ')}
            style={{ ...tint(playback, state.writer), ...tint(playback, state.holder, '--holder') }}
            title={description}
            data-attended={source?.page === page || undefined}
            onClick={() => controls.select({ kind: 'page', lane: lane.index, worker, page })}
            {...roving(page)}
          >
            <span class="unseen">{description}. </span>
            <Words playback={playback} state={state} />
            <span class="corner" aria-hidden="true">
              {state.writer !== undefined && <b>{tenantBadge(playback, playback.requestAt(state.writer).tenant)}</b>}
              <span>{page}</span>
            </span>
            {score !== undefined && <span class="heat" style={{ width: `${matchOf(score) * 100}%` }} />}
          </button>
        );
      })}
    </div>
  );
}

/** It depends only on the room, so that pages keep their places. Full rows are preferred. */
function columnsFor(pages: number, { width, height }: Size): number {
  const fit = (columns: number): number =>
    Math.min(width / columns / PAGE_ASPECT, height / Math.ceil(pages / columns)) * (pages % columns === 0 ? 1.15 : 1);
  return greatest(range(1, pages + 1), fit) ?? 1;
}

/** Each word is a box of its own, so that a line breaks only at a space or after a hyphen. */
function Words({ playback, state }: { playback: Playback; state: PageState }): JSX.Element {
  return (
    <span class="words">
      {state.contents.flatMap((run) =>
        piecesOf(playback, tokensOfRun(playback, run))
          .join('')
          .split(/( )|(?<=[↵▸-])/)
          .filter(Boolean)
          .map((word, index) =>
            word === ' ' ? (
              word
            ) : (
              <span
                key={`${run.offset} ${index}`}
                class={run.writer !== state.writer ? 'older' : run.origin !== state.writer ? 'copied' : ''}
                style={tint(playback, run.origin)}
              >
                {word}
              </span>
            ),
          ),
      )}
    </span>
  );
}

/** A score as a share of a full match on the newest token, squared so that near misses stand back. */
function matchOf(score: number): number {
  return Math.min(1, Math.max(0, score) / (ROW_WEIGHTS[0] * CODE_LENGTH)) ** 2;
}

export function describePage(playback: Playback, page: number, { writer, holder, stale, cached }: PageState): string {
  const tenant = (request: number): string => playback.requestAt(request).tenant;
  const contents = writer === undefined ? 'zeros' : `${stale ? 'left over from' : 'tokens of'} ${tenant(writer)}`;
  const states = [
    cached && 'in the cache',
    holder === undefined ? !cached && 'free' : `reserved for ${tenant(holder)}`,
  ];
  return `Page ${page}: ${[contents, ...states].filter(Boolean).join(', ')}`;
}
