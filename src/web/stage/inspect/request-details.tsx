import './request-details.css';
import { rollup, sort } from 'd3';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { endedBadly } from '../../../audit/report';
import { capitalise, plural } from '../../../base/format';
import { required } from '../../../base/required';
import { withExtras } from '../../../text/extras';
import { explainStuck } from '../../../text/stuck';
import { describeWork, explainVerdict } from '../../../text/verdicts';
import { PageTable } from '../machine/page-table';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { firstDifference, sequenceOf } from './sequence';
import { SequenceDiagram } from './sequence-diagram';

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
          {playback.requests.map(({ id, tenant, promptTokens, ...extras }, index) => (
            <option key={id} value={index}>
              {id}, from {tenant}, {plural(promptTokens, 'token')}
              {withExtras(extras)}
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
              <span class={endedBadly(picture.request) ? 'bad' : 'good'}>
                {picture.request.status} {picture.request.verdict}: {explainVerdict(picture.request)}
              </span>
            </h3>
            <div>
              <p class="quiet">
                {capitalise(describeWork(picture.request))}.{' '}
                {explainStuck(picture.request, picture.lane.result)?.message}
              </p>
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
