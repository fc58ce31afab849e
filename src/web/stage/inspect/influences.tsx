import type { JSX } from 'preact';
import type { Ledger } from '../../../audit/ledger';
import type { SlotSource } from '../../../audit/reads';
import type { OutputToken } from '../../../audit/report';
import { count } from '../../../base/format';
import { pageState } from '../playback/picture';
import type { Playback } from '../playback/playback';
import { tint } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';

interface InfluencesProps {
  playback: Playback;
  ledger: Ledger;
  drewOn: NonNullable<OutputToken['drewOn']>;
}

/** The slots that a trained model's token drew on, each against the strongest. */
export function Influences({ playback, ledger, drewOn }: InfluencesProps): JSX.Element {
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
