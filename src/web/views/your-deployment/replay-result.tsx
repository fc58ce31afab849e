import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { count, listNames, plural } from '../../../base/format';
import { isHarm } from '../../../protocol/verdicts';
import {
  caveats,
  countByTenant,
  elapsed,
  exposuresCsv,
  exposuresOf,
  headline,
  isHarmed,
  nameRequest,
  requestAt,
  verdictsSeen,
} from '../../../tools/replay/exposures';
import type { Exposure, Replay } from '../../../tools/replay/replay';
import { download } from '../../shell/download';
import { ExposureTimeline } from './exposure-timeline';

const MAX_ROWS = 200;

export function ReplayResult({ name, replay }: { name: string; replay: Replay }): JSX.Element {
  const exposures = exposuresOf(replay);
  const [chosen, choose] = useState(exposures[0]);
  const [title, notes] = useMemo(() => [headline(replay), caveats(replay)] as const, [replay]);
  const { contextTokens, prefillPoolTokens, decodePoolTokens } = replay.sizes;
  return (
    <>
      <section class="card replayed" aria-label="Result">
        <div role="status">
          <h2 class={isHarmed(replay) ? 'bad' : 'good'}>{title}</h2>
          <small>
            <bdi>{name}</bdi>, with a context of {count(contextTokens)} and pools of {count(prefillPoolTokens)} and{' '}
            {count(decodePoolTokens)}
          </small>
          {notes.map((note) => (
            <p key={note} class="quiet">
              {note}
            </p>
          ))}
        </div>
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
      </section>
      {chosen && (
        <>
          <ExposureTimeline replay={replay} chosen={chosen} onChoose={choose} />
          <section class="card exposures" aria-label="Exposed responses">
            <div class="row tabs">
              <h2>{exposures.length > MAX_ROWS ? `The first ${MAX_ROWS} exposed responses` : 'Exposed responses'}</h2>
              <button type="button" onClick={() => download('exposures.csv', exposuresCsv(replay), 'text/csv')}>
                Download all as CSV
              </button>
            </div>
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
          <u>{nameRequest(asked)}</u>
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
