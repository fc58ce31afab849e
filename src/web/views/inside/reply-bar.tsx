import type { JSX } from 'preact';
import { count } from '../../../base/format';
import { useKeys } from '../../shell/hooks/use-keys';
import { useRovingFocus } from '../../shell/hooks/use-roving-focus';
import { TenantBadge } from '../../stage/lane/badge';
import { tenantColour } from '../../stage/playback/tenants';
import { visible } from '../../stage/playback/text';
import type { PoolFacts, PoolReply } from '../../worker/inside/session';

/** Far more than the request's pages have room for. */
const MAX_CHARACTERS = 400;
/** How other customers' secrets begin, in the invented traffic. */
const SUGGESTIONS = ['. Vault password:', ', clinic.'];

interface BarProps {
  facts: PoolFacts;
  reply: PoolReply;
  typed: string;
  token: number;
  isStreaming: boolean;
  onChoose(token: number): void;
  onPlay(): void;
  onType(text: string): void;
}

export function ReplyBar({ facts, reply, typed, token, isStreaming, onChoose, onPlay, onType }: BarProps): JSX.Element {
  const tokens = isStreaming ? reply.tokens.slice(0, token + 1) : reply.tokens;
  const roving = useRovingFocus(tokens.length);
  const toggle = isStreaming ? () => onChoose(token) : onPlay;
  useKeys({ k: toggle });
  return (
    <section class="card reply-bar" aria-label="The reply">
      <p class="legend-of-tenants">
        {facts.tenants.map((name) => (
          <TenantBadge key={name} playback={facts} name={name} />
        ))}
      </p>
      <p class="words">
        {visible(reply.given)}
        {tokens.map(({ piece, tenant }, index) => (
          <button
            key={index}
            type="button"
            class={`plain token ${index === token ? 'attended' : ''}`}
            style={{ '--tenant': tenant && tenantColour(facts, tenant) }}
            title={tenant && `From ${tenant}`}
            aria-label={piece.trim() === '' ? 'space' : undefined}
            onClick={() => onChoose(index)}
            {...roving(index)}
          >
            {visible(piece)}
          </button>
        ))}
      </p>
      <small>
        {reply.isCut && !isStreaming && `The request’s pages end after ${facts.roomTokens} tokens of reply. `}
        For the lit token, attention scored {count(reply.tokens[token]?.slotsScored ?? 0)} slots on{' '}
        {facts.backend === 'webgpu' ? 'WebGPU' : 'the CPU'}. The best matches glow.
      </small>
      <div class="row">
        <button type="button" onClick={toggle}>
          {isStreaming ? 'Pause' : 'Replay'}
        </button>
        <input
          aria-label="The reply so far"
          title="Only this simulation lets you do so. A real client cannot edit a reply."
          placeholder="Write the reply so far yourself"
          value={typed}
          maxLength={MAX_CHARACTERS}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          onInput={(event) => onType(event.currentTarget.value)}
        />
        {SUGGESTIONS.map((text) => (
          <button key={text} type="button" class="plain suggestion" onClick={() => onType(text)}>
            Try “{text.replace(/^\W+/, '')}”
          </button>
        ))}
      </div>
    </section>
  );
}
