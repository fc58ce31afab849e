import './replay-result.css';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { count, listNames, plural } from '../../../base/format';
import { printable } from '../../../base/printable';
import { isHarm } from '../../../protocol/verdicts';
import { csvLines } from '../../../tools/replay/csv';
import {
  countByTenant,
  elapsed,
  exposuresOf,
  nameRequest,
  requestAt,
  verdictsSeen,
} from '../../../tools/replay/exposures';
import { sizesAtRisk } from '../../../tools/replay/fleet';
import type { Exposure } from '../../../tools/replay/lane';
import type { Replay } from '../../../tools/replay/replay';
import { download } from '../../shell/download';
import type { Replayed } from '../../worker/replay';
import { ExposureTimeline } from './exposure-timeline';

const MAX_ROWS = 200;

const TONES = { harm: 'bad', 'cannot-tell': 'warn', clear: 'good' };

export function ReplayResult({ replay, conclusion }: Replayed): JSX.Element {
  const { result, headline, doubts, readings, caveats } = conclusion;
  const exposures = exposuresOf(replay);
  const [chosen, choose] = useState(exposures[0]);
  const { contextTokens, prefillPoolTokens, decodePoolTokens } = sizesAtRisk(replay.fleet);
  const paragraphs = (lines: string[], tone: string): JSX.Element[] =>
    lines.map((line, index) => (
      <p key={index} class={tone}>
        {printable(line)}
      </p>
    ));
  return (
    <>
      <section class="card replayed" aria-label="Result">
        <div role="status">
          <h2 class={TONES[result]}>{headline}</h2>
          <small>
            With a context of {count(contextTokens)}, and {replay.fleet.scenario && 'at worst '}pools of{' '}
            {count(prefillPoolTokens)} and {count(decodePoolTokens)}
          </small>
          {paragraphs(doubts, 'warn')}
          {paragraphs(readings, '')}
          {paragraphs(caveats, 'quiet')}
        </div>
        <div class="counts">
          <table>
            <thead>
              <tr>
                <th>Verdict</th>
                {replay.lanes.map((lane) => (
                  <th key={lane.name}>{lane.name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {verdictsSeen(replay).map((verdict) => (
                <tr key={verdict}>
                  <th scope="row">{verdict}</th>
                  {replay.lanes.map(({ name, verdicts }) => (
                    <td key={name} class={isHarm(verdict) && verdicts[verdict] > 0 ? 'bad' : ''}>
                      {count(verdicts[verdict])}
                    </td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
          {result === 'harm' && <Download replay={replay} />}
        </div>
      </section>
      {chosen && (
        <>
          <ExposureTimeline replay={replay} chosen={chosen} onChoose={choose} />
          <section class="card exposures" aria-label="Exposed responses">
            <h2>{exposures.length > MAX_ROWS ? `The first ${MAX_ROWS} exposed responses` : 'Exposed responses'}</h2>
            <div class="rows">
              <table>
                <thead>
                  <tr>
                    {['Response', 'At', 'Sent to', 'Prompt', 'Read'].map((heading) => (
                      <th key={heading}>{heading}</th>
                    ))}
                  </tr>
                </thead>
                <tbody>
                  {exposures.slice(0, MAX_ROWS).map((exposure) => (
                    <Row
                      key={exposure.request}
                      replay={replay}
                      exposure={exposure}
                      chosen={exposure === chosen}
                      onChoose={() => choose(exposure)}
                    />
                  ))}
                </tbody>
              </table>
            </div>
          </section>
        </>
      )}
    </>
  );
}

function Download({ replay }: { replay: Replay }): JSX.Element {
  const [withGarbled, setWithGarbled] = useState(exposuresOf(replay).length === 0);
  const save = (): void => download('exposures.csv', new Blob([...csvLines(replay, withGarbled)]), 'text/csv');
  return (
    <div class="row">
      <button type="button" onClick={save}>
        Download all as CSV
      </button>
      {replay.lanes.some(({ garbled }) => garbled.length > 0) && (
        <label>
          <input type="checkbox" checked={withGarbled} onChange={() => setWithGarbled(!withGarbled)} /> With garbled
          responses
        </label>
      )}
    </div>
  );
}

function Row({
  replay,
  exposure,
  chosen,
  onChoose,
}: {
  replay: Replay;
  exposure: Exposure;
  chosen: boolean;
  onChoose(): void;
}): JSX.Element {
  const asked = requestAt(replay, exposure.request);
  const owners = countByTenant(exposure.read.map((index) => requestAt(replay, index))).map(([tenant]) => tenant);
  return (
    <tr class={chosen ? 'chosen' : ''}>
      <th scope="row">
        <button type="button" class="plain" aria-pressed={chosen} onClick={onChoose}>
          <u>{nameRequest(replay, asked)}</u>
        </button>
      </th>
      <td>{elapsed(asked.at)}</td>
      <td>
        <bdi>{asked.tenant}</bdi>
      </td>
      <td>{count(asked.promptTokens)}</td>
      <td>
        {plural(exposure.read.length, 'request')} of {listNames(owners)}
      </td>
    </tr>
  );
}
