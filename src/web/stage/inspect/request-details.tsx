import { rollup, sort } from 'd3';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { isWrittenFor } from '../../../audit/pages';
import { capitalise, count, plural } from '../../../base/format';
import { required } from '../../../base/required';
import { toRanges } from '../../../protocol/pages';
import { isHarm } from '../../../protocol/verdicts';
import { describeWork, explainVerdict } from '../../../text/verdicts';
import { type Picture, pageState } from '../playback/picture';
import { tint } from '../playback/tenants';
import type { Controls } from '../selection';
import { firstDifference, sequenceOf } from './sequence';
import { SequenceDiagram } from './sequence-diagram';

const MAX_PAGES_LISTED = 32;
const MAX_RANGES_LISTED = 12;

export function RequestDetails({ pictures, controls }: { pictures: Picture[]; controls: Controls }): JSX.Element {
  const {
    playback,
    frame,
    request: { request },
  } = required(pictures[0], 'lane');
  const lanes = pictures.map((picture) => picture.lane);
  const { sequences, rows, difference } = useMemo(() => {
    const sequences = lanes.map((lane) => sequenceOf(lane, request));
    const heights = new Map<number, number>();
    for (const lines of sequences) {
      for (const [at, height] of rollup(
        lines,
        (same) => same.length,
        (line) => line.frame,
      )) {
        heights.set(at, Math.max(height, heights.get(at) ?? 0));
      }
    }
    return { sequences, rows: sort(heights, ([at]) => at), difference: firstDifference(lanes, request) };
  }, [lanes[0], lanes[1], request]);
  return (
    <>
      <div class="row request-heading">
        <h2>Request</h2>
        <select
          aria-label="Request"
          value={request}
          onChange={(event) => controls.select({ kind: 'request', request: Number(event.currentTarget.value) })}
        >
          {playback.requests.map(({ id, tenant, promptTokens }, index) => (
            <option key={id} value={index}>
              {id}, from {tenant}, {plural(promptTokens, 'token')}
            </option>
          ))}
        </select>
        {difference !== undefined && (
          <button type="button" onClick={() => controls.seek(difference)}>
            Jump to the first difference <kbd>d</kbd>
          </button>
        )}
        {difference === undefined && lanes.length > 1 && <span class="quiet">Both lanes treat it alike.</span>}
      </div>
      <div class="request-lanes">
        {pictures.map((picture, column) => (
          <div key={picture.lane.index}>
            <h3>
              {picture.lane.result.name}{' '}
              <span class={isHarm(picture.request.verdict) ? 'bad' : 'good'}>
                {picture.request.status} {picture.request.verdict}: {explainVerdict(picture.request)}
              </span>
            </h3>
            <div>
              <p class="quiet">{capitalise(describeWork(picture.request))}.</p>
              <PageTable picture={picture} controls={controls} />
            </div>
            <SequenceDiagram
              pair={picture.pair}
              lines={sequences[column] ?? []}
              rows={rows}
              frame={frame}
              difference={difference}
              seek={controls.seek}
            />
          </div>
        ))}
      </div>
    </>
  );
}

function PageTable({ picture, controls }: { picture: Picture; controls: Controls }): JSX.Element {
  const { playback, lane, ledger, progress, request, pair } = picture;
  const table = progress.tables.decode;
  const unwritten = (page: number): boolean => !isWrittenFor(ledger, pair.decode, page, request.request);
  const ranges = table.length > MAX_PAGES_LISTED ? toRanges(table) : table.map((page) => [page, 1] as const);
  const listed = ranges.slice(0, table.length > MAX_PAGES_LISTED ? MAX_RANGES_LISTED : undefined);
  const missing = table.filter(unwritten).length;
  return (
    <p class="page-table">
      <b>Page table</b>
      {listed.map(([first, pages], index) => (
        <button
          key={index}
          type="button"
          class={`page ${unwritten(first + pages - 1) ? 'stale' : 'in-use'}`}
          style={pages === 1 ? tint(playback, pageState(ledger, pair.decode, first).writer) : {}}
          onClick={() => controls.select({ kind: 'page', lane: lane.index, worker: pair.decode, page: first })}
        >
          {count(first)}
          {pages > 1 && `–${count(first + pages - 1)}`}
        </button>
      ))}
      <span class="quiet">
        {ranges.length > listed.length && '… '}
        {table.length === 0 ? 'none on decode yet' : missing > 0 && `${count(missing)} not written for it`}
      </span>
    </p>
  );
}
