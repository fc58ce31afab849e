// The two pictures that are about the long prompt's length, and not about pages.
import './lengths.css';
import { range } from 'd3';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { capitalise, plural } from '../../../../base/format';
import { START_GLYPH } from '../../../../models/copy/circuit';
import { poolTokens } from '../../../../protocol/config';
import { ROLES } from '../../../../protocol/workers';
import { describeError } from '../../../../text/errors';
import { progressOf } from '../../../stage/playback/progress';
import { tint } from '../../../stage/playback/tenants';
import type { PartProps } from '../scene';
import { Part } from './part';

const SHORTEST = 24;

/** The prompt against each pool, and what each worker makes of it in the run. */
export function Limits({ picture: { playback, lane, config, request }, setLength }: PartProps): JSX.Element {
  const [dragged, setDragged] = useState(request.promptTokens);
  const { refused } = progressOf(lane, request.request);
  const widthOf = (tokens: number) => ({ width: `${(100 * tokens) / config.contextTokens}%` });
  return (
    <div class="limits" style={{ ...tint(playback, request.request), '--end': widthOf(dragged).width }}>
      <label>
        <b>
          The prompt from {request.tenant}: {plural(dragged, 'token')}{' '}
          <span class="quiet">and room for {request.maxTokens} of reply</span>
        </b>
        <span class="prompt-bar">
          <i style={widthOf(dragged)} />
          <i class="for-reply" style={widthOf(Math.min(request.maxTokens, config.contextTokens - dragged))} />
          <input
            type="range"
            min={0}
            max={config.contextTokens}
            value={dragged}
            onInput={({ currentTarget }) => {
              const tokens = Math.max(SHORTEST, currentTarget.valueAsNumber);
              currentTarget.valueAsNumber = tokens;
              setDragged(tokens);
              setLength(tokens);
            }}
          />
        </span>
      </label>
      {ROLES.map((role) => {
        const error = refused[role]?.error;
        return (
          <Part
            key={role}
            colour={role}
            name={capitalise(role)}
            caption={`Its pool holds ${plural(poolTokens(config, role), 'token')}.`}
          >
            <p class="room">
              <i style={widthOf(poolTokens(config, role))} />
            </p>
            <p class="ruling" aria-live="polite">
              <b class={error ? 'bad' : 'good'}>{error ? '✗ Rejects it.' : '✓ Accepts it.'}</b>{' '}
              {error && describeError(error)}
            </p>
          </Part>
        );
      })}
    </div>
  );
}

/** Each worker's own copy of the request, a square for each token. */
export function TwoCopies({ picture: { playback, progress, request } }: PartProps): JSX.Element {
  return (
    <div class="limits" style={tint(playback, request.request)}>
      {ROLES.map((role) => {
        const error = progress.refused[role]?.error;
        const caption = `Its copy of the prompt: ${plural(error ? 1 : request.promptTokens, 'token')}`;
        return (
          <Part key={role} colour={role} name={capitalise(role)} caption={caption} class="copy">
            {error ? (
              <div class="swapped">
                <p>
                  <b class="stand-in">{START_GLYPH}</b> <b>the placeholder</b>
                </p>
                <p class="notice">
                  <b>Error, saved for later:</b> “{describeError(error)}”
                </p>
              </div>
            ) : (
              <p class="squares">
                {range(request.promptTokens).map((position) => (
                  <i key={position} />
                ))}
              </p>
            )}
          </Part>
        );
      })}
    </div>
  );
}
