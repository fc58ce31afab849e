import { scaleLinear } from 'd3';
import type { JSX } from 'preact';
import { count } from '../../../base/format';
import type { EngineConfig } from '../../../protocol/config';
import { LIMITS } from '../../../scenario/limits';
import type { PlannedRequest } from '../../../scenario/types';
import { type Band, bandsOf } from './bands';

const NAMES: Record<Band['kind'], string> = { served: 'Served', leaks: 'Leaks', hangs: 'Hangs', refused: 'Clean 400' };
/** Shows a little of what lies past the context. */
const OVERHANG = 1.08;

interface RulerProps {
  config: EngineConfig;
  request: PlannedRequest;
  tokens: number;
  /** Makes the ruler a slider. */
  onChange?(tokens: number): void;
}

export function Ruler({ config, request, tokens, onChange }: RulerProps): JSX.Element {
  const end = Math.min(LIMITS.promptTokens, Math.ceil(config.contextTokens * OVERHANG));
  const percent = scaleLinear([0, end], [0, 100]).clamp(true);
  const bands = bandsOf(config, request.maxTokens);
  const shortest = request.promptTokens - request.filler.count;
  return (
    <div class="ruler" data-part="ruler">
      <p>
        <b>Prompt length: {count(tokens)}</b>
        <span>leaving room for a reply of {count(request.maxTokens)}</span>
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
            {Number.isFinite(to) ? `${count(from)}–${count(to)}` : `from ${count(from)}`}
          </span>
        ))}
      </p>
    </div>
  );
}
