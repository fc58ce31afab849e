import './bands.css';
import './ruler.css';
import { scaleLinear } from 'd3';
import type { JSX } from 'preact';
import type { RequestReport } from '../../../audit/report';
import { count } from '../../../base/format';
import { type Fate, type LengthBand, lengthBands, sizesOfPair } from '../../../engine/lengths';
import { isHarm, type Verdict } from '../../../protocol/verdicts';
import { LIMITS } from '../../../scenario/limits';
import type { Picture } from '../playback/picture';

interface Band extends Omit<LengthBand, 'fate'> {
  /** `other`: the run went against what the engine foretold. */
  fate: Fate | 'other';
}

const NAMES: Record<Band['fate'], string> = {
  fits: 'Fits',
  leaks: 'Can leak',
  zeros: 'Reads zeros',
  cut: 'Cut short',
  empty: 'Empty reply',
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
  picture: { playback, config, pair, request: result },
  tokens = result.promptTokens,
  onChange,
}: RulerProps): JSX.Element {
  const request = playback.requestAt(result.request);
  const end = Math.min(LIMITS.promptTokens, Math.ceil(config.contextTokens * OVERHANG));
  const percent = scaleLinear([0, end], [0, 100]).clamp(true);
  const prefillRejects = request.faults.some(({ kind }) => kind === 'prefill-rejects');
  const foretold = lengthBands(sizesOfPair(config, pair), { maxTokens: request.maxTokens, prefillRejects });
  const bands = checkedAgainst(foretold, result);
  const here = bands.find(({ from, to }) => tokens >= from && tokens <= to);
  const shortest = request.promptTokens - request.filler.count;
  return (
    <div class="ruler" data-part="ruler">
      <p>
        <b>
          Length of <bdi>{request.id}</bdi>: {count(tokens)}
        </b>
        <span>
          {(tokens === result.promptTokens && explain(here?.fate, result.verdict)) ||
            `asking for a reply of up to ${count(request.maxTokens)}`}
        </span>
      </p>
      <div class="track">
        {bands.map(({ fate, from, to }) => (
          <span
            key={from}
            class={`band ${fate}`}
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
        {bands.map(({ fate, from, to }) => (
          <span key={from} class={tokens >= from && tokens <= to ? 'here' : ''}>
            <i class={`swatch band ${fate}`} /> {NAMES[fate]}{' '}
            {Number.isFinite(to) ? [...new Set([from, to])].map(count).join('–') : `from ${count(from)}`}
          </span>
        ))}
      </p>
    </div>
  );
}

/** The verdicts that each band leads one to expect. */
const FORETOLD: Record<Fate, readonly Verdict[] | 'any'> = {
  fits: 'any',
  leaks: ['leaked', 'exposed', 'garbled'],
  zeros: ['garbled'],
  cut: ['garbled'],
  empty: ['garbled', 'correct'],
  caught: ['caught'],
  hangs: ['stuck', 'aborted'],
  refused: ['rejected'],
};

/** The run has the last word: a band that it went against, as when a client left first, makes no claim. */
export function checkedAgainst(
  bands: LengthBand[],
  { promptTokens, verdict }: Pick<RequestReport, 'promptTokens' | 'verdict'>,
): Band[] {
  return bands.map((band) => {
    const foretold = FORETOLD[band.fate];
    const agrees =
      promptTokens < band.from ||
      promptTokens > band.to ||
      verdict === 'unsent' ||
      foretold === 'any' ||
      foretold.includes(verdict);
    return agrees ? band : { ...band, fate: 'other' };
  });
}

/** For where the run's end is not what the band alone would suggest. */
function explain(fate: Band['fate'] | undefined, verdict: Verdict): string | false {
  if (fate === 'leaks' && verdict === 'garbled') return 'no stranger’s text lay there, as before a pool wraps round';
  return fate === 'fits' && (isHarm(verdict) || verdict === 'caught') && `${verdict}, but not because of its length`;
}
