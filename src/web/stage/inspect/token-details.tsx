import './token-details.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Ledger } from '../../../audit/ledger';
import type { SlotSource } from '../../../audit/reads';
import type { OutputToken } from '../../../audit/report';
import { originOf } from '../../../audit/report';
import { count } from '../../../base/format';
import { required } from '../../../base/required';
import { roleOf } from '../../../protocol/fleet';
import { nameAdapter } from '../../../text/extras';
import { FactList } from '../../shell/facts';
import { type Picture, pageState } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { progressOf } from '../playback/progress';
import { tint } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';
import type { Controls } from '../selection';
import { AttentionChart } from './attention-chart';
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
  const [theirs, ours] = [source.writer ?? request.request, request.request].map((each) =>
    nameAdapter(playback.requestAt(each).adapter),
  );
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
          ...(theirs === ours ? [] : [['Adapter', `written under ${theirs}, and read under ${ours}`]]),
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

interface InfluencesProps {
  playback: Playback;
  ledger: Ledger;
  drewOn: NonNullable<OutputToken['drewOn']>;
}

/** The slots that a trained model's token drew on, each against the strongest. */
function Influences({ playback, ledger, drewOn }: InfluencesProps): JSX.Element {
  const wordIn = ({ worker, page, offset }: SlotSource): string | undefined => {
    const run = pageState(ledger, worker, page).contents.findLast((each) => each.offset <= offset);
    return run && piecesOf(playback, tokensOfRun(playback, run))[offset - run.offset];
  };
  if (drewOn.length === 0) return <p class="quiet">No slot of the prompt stood out.</p>;
  return (
    <ol class="influences">
      {drewOn.map(({ position, weight, source }) => (
        <li key={position} style={tint(playback, source.writer)}>
          <i style={{ width: `${(100 * weight) / (drewOn[0]?.weight || 1)}%` }} />
          <code>{wordIn(source) ?? 'zeros'}</code>
          <span class="quiet">
            {source.writer !== null && `${playback.requestAt(source.writer).tenant}, `}page {count(source.page)}, slot{' '}
            {source.offset}
          </span>
        </li>
      ))}
    </ol>
  );
}
