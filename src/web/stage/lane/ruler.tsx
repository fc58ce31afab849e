import { scaleLinear } from 'd3';
import type { JSX } from 'preact';
import { count } from '../../../base/format';
import { isHarm, type Verdict } from '../../../protocol/verdicts';
import { LIMITS } from '../../../scenario/limits';
import type { Picture } from '../playback/picture';
import { type Band, bandsOf, checkedAgainst } from './bands';

const NAMES: Record<Band['kind'], string> = {
  fits: 'Fits',
  leaks: 'Can leak',
  zeros: 'Reads zeros',
  cut: 'Cut short',
  caught: 'Stopped, 500',
  hangs: 'Hangs',
  refused: 'Refused, 400',
  other: 'Ended otherwise',
};
/** Shows a little of what lies past the context. */
const OVERHANG = 1.08;

interface RulerProps {
  picture: Picture;
  /** A length that is being dragged, and has not run yet. */
  tokens?: number;
  /** Makes the ruler a slider. */
  onChange?(tokens: number): void;
}

/** What each length would do to the followed request, in this lane. */
export function Ruler({
  picture: { playback, config, request: result },
  tokens = result.promptTokens,
  onChange,
}: RulerProps): JSX.Element {
  const request = playback.requestAt(result.request);
  const end = Math.min(LIMITS.promptTokens, Math.ceil(config.contextTokens * OVERHANG));
  const percent = scaleLinear([0, end], [0, 100]).clamp(true);
  const bands = checkedAgainst(bandsOf(config, request), result);
  const here = bands.find(({ from, to }) => tokens >= from && tokens <= to);
  const shortest = request.promptTokens - request.filler.count;
  return (
    <div class="ruler" data-part="ruler">
      <p>
        <b>
          Length of <bdi>{request.id}</bdi>: {count(tokens)}
        </b>
        <span>
          {(tokens === result.promptTokens && explain(here?.kind, result.verdict)) ||
            `with room for a reply of ${count(request.maxTokens)}`}
        </span>
      </p>
      <div class="track">
        {bands.map(({ kind, from, to }) => (
          <span
            key={from}
            class={`band ${kind}`}
            style={{ width: `${percent(Math.min(to, end)) - percent(from - 1)}%` }}
          />
        ))}
        <span class="needle" style={{ left: `${percent(tokens - 0.5)}%` }} />
        {onChange && (
          <input
            type="range"
            aria-label={`Prompt length of ${request.id}`}
            min={0}
            max={end}
            value={tokens}
            onInput={(event) => onChange(Math.max(shortest, event.currentTarget.valueAsNumber))}
          />
        )}
      </div>
      <p class="band-names">
        {bands.map(({ kind, from, to }) => (
          <span key={from} class={tokens >= from && tokens <= to ? 'here' : ''}>
            <i class={`swatch band ${kind}`} /> {NAMES[kind]}{' '}
            {Number.isFinite(to) ? [...new Set([from, to])].map(count).join('–') : `from ${count(from)}`}
          </span>
        ))}
      </p>
    </div>
  );
}

/** For where the run's end is not what the band alone would suggest. */
function explain(kind: Band['kind'] | undefined, verdict: Verdict): string | false {
  if (kind === 'leaks' && verdict === 'garbled') return 'no stranger’s text lay there, as before a pool wraps round';
  return kind === 'fits' && (isHarm(verdict) || verdict === 'caught') && `${verdict}, but not because of its length`;
}
