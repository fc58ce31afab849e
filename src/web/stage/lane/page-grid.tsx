import { range } from 'd3';
import type { JSX } from 'preact';
import { poolOf } from '../../../audit/ledger';
import { CODE_LENGTH, ROW_WEIGHTS } from '../../../models/copy/constants';
import type { WorkerId } from '../../../protocol/workers';
import { roleOf } from '../../../protocol/workers';
import { useRovingFocus } from '../../shell/hooks/use-roving-focus';
import { type PageState, type Picture, pageState } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { tenantBadge, tint } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';
import type { Controls } from '../selection';

export const BRIEF_PAGES = 12;

export interface PoolProps {
  picture: Picture;
  worker: WorkerId;
  controls: Controls;
}

/** A pool small enough to read: one button a page, with its words. */
export function PageGrid({ picture, worker, controls }: PoolProps): JSX.Element {
  const { playback, lane, ledger, attended, progress } = picture;
  const pages = range(poolOf(ledger, worker).pages).slice(0, controls.brief ? BRIEF_PAGES : undefined);
  const roving = useRovingFocus(pages.length);
  const source = attended?.token.source.worker === worker ? attended.token.source : undefined;
  const { selection } = controls;
  const chosen = selection?.kind === 'page' && selection.lane === lane.index && selection.worker === worker;
  return (
    <div class="page-grid">
      {pages.map((page) => {
        const state = pageState(ledger, worker, page);
        const score = source && attended?.pageScores?.[progress.tables[roleOf(worker)].indexOf(page)];
        const classes = [
          'page',
          state.writer !== undefined && (state.stale ? 'stale' : 'in-use'),
          state.holder !== undefined && 'held',
          state.cached && 'cached',
          source?.page === page && 'attended',
          chosen && selection.page === page && 'chosen',
        ];
        return (
          <button
            key={page}
            type="button"
            class={classes.filter(Boolean).join(' ')}
            style={{ ...tint(playback, state.writer), ...tint(playback, state.holder, '--holder') }}
            title={describePage(playback, page, state)}
            data-attended={source?.page === page || undefined}
            onClick={() => controls.select({ kind: 'page', lane: lane.index, worker, page })}
            {...roving(page)}
          >
            <span class="unseen">{describePage(playback, page, state)}. </span>
            <span class="words">
              {state.contents.map((run) => (
                <span
                  key={run.offset}
                  class={run.writer !== state.writer ? 'older' : run.origin !== state.writer ? 'copied' : ''}
                  style={tint(playback, run.origin)}
                >
                  {piecesOf(playback, tokensOfRun(playback, run)).join('').replaceAll('↵', '↵\u200B')}
                </span>
              ))}
            </span>
            <span class="corner" aria-hidden="true">
              {state.writer !== undefined && <b>{tenantBadge(playback, playback.requestAt(state.writer).tenant)}</b>}
              {page}
            </span>
            {score !== undefined && <span class="heat" style={{ width: `${matchOf(score) * 100}%` }} />}
          </button>
        );
      })}
    </div>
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
