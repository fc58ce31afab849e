import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { originOf } from '../../../audit/report';
import { count } from '../../../base/format';
import { required } from '../../../base/required';
import { roleOf } from '../../../protocol/fleet';
import { FactList } from '../../shell/facts';
import { type Picture, pageState } from '../playback/picture';
import { progressOf } from '../playback/progress';
import { piecesOf } from '../playback/text';
import type { Controls } from '../selection';
import { AttentionChart } from './attention-chart';
import { Influences } from './influences';
import { RequestLink } from './request-link';
import { Slots } from './slots';
import { SlotsRead } from './slots-read';

export function TokenDetails({
  picture,
  index,
  controls,
}: {
  picture: Picture;
  index: number;
  controls: Controls;
}): JSX.Element {
  const { playback, lane, request, config } = picture;
  const output = required(request.tokens[index], 'token');
  const { token, position, source, foreign, drewOn } = output;
  const whole = useMemo(() => progressOf(lane, request.request), [lane, request]);
  const frame = required(whole.tokenFrames[index], 'frame of a token');
  const ledger = useMemo(() => lane.ledgerAtToken(frame), [lane, frame]);
  const scores = lane.recording.pageScores.get(request.request)?.[index];
  const link = (other: number | null) =>
    other === null ? (
      'nobody: the slot holds zeros'
    ) : (
      <RequestLink playback={playback} request={other} controls={controls} />
    );
  return (
    <>
      <h2>
        Token “{request.pieces[index]?.trim() || piecesOf(playback, [token])[0]}”{' '}
        <small>
          number {index + 1} of the reply, in lane {lane.result.name}
        </small>
      </h2>
      <FactList
        rows={[
          [
            playback.trained ? 'Drew most on' : 'Copied from',
            <>
              <button
                type="button"
                class="plain"
                onClick={() =>
                  controls.select({ kind: 'page', lane: lane.index, worker: source.worker, page: source.page })
                }
              >
                <u>
                  {source.worker} page {count(source.page)}
                </u>
              </button>
              , slot {source.offset}, taken for position {count(position)} of this request
            </>,
          ],
          [
            'Whose it is',
            <>
              {link(source.origin)}
              {foreign && !drewOn && <b class="bad">another tenant’s</b>}
            </>,
          ],
          ...(foreign && drewOn ? [['Part of a quote of', link(originOf(request, index))]] : []),
          ...(source.writer === source.origin ? [] : [['By way of', link(source.writer)]]),
          [
            'Chosen at',
            <button
              key="when"
              type="button"
              class="plain"
              title="Go to this moment"
              onClick={() => controls.seek(frame)}
            >
              <u>{count(playback.timesMs[frame] ?? 0)} ms</u>
            </button>,
          ],
        ]}
      />
      <h3>
        Attention{' '}
        <small>
          {drewOn
            ? 'the prompt’s slots that weighed most in the later layers. It shows where the model looked, and proves no cause'
            : 'each page’s best match for the last four tokens. ▼ won; a tie goes to the next in order'}
        </small>
      </h3>
      {drewOn ? (
        <Influences playback={playback} ledger={ledger} drewOn={drewOn} />
      ) : scores ? (
        <AttentionChart
          playback={playback}
          writerOf={(page) => pageState(ledger, source.worker, page).writer}
          table={whole.tables[roleOf(config, source.worker)]}
          scores={scores}
          winner={Math.floor(position / config.pageTokens)}
        />
      ) : (
        <p class="quiet">This run is too long for the page to keep every score.</p>
      )}
      <h3>
        {drewOn ? 'What it read' : 'That page'} <small>as it was then</small>
      </h3>
      {drewOn ? (
        <SlotsRead picture={picture} ledger={ledger} token={output} />
      ) : (
        <Slots
          picture={picture}
          contents={pageState(ledger, source.worker, source.page).contents}
          marked={source.offset}
        />
      )}
    </>
  );
}
