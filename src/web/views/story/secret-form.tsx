import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { lab } from '../../worker/client';
import { MAX_SECRET_TOKENS, SAMPLE_SECRET } from './scenarios';

/** Far more than the token limit can cover. It only bounds the work of counting. */
const MAX_CHARACTERS = 10_000;

export function SecretForm({
  secret,
  onChange,
  onDone,
}: {
  secret: string | null;
  onChange(secret: string | null): void;
  onDone(): void;
}): JSX.Element {
  const [text, setText] = useState(secret ?? '');
  const [tokens, setTokens] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  useEffect(() => {
    let wanted = true;
    // In the prompt a space comes before it, and joins its first token.
    void lab.countTokens(text && ` ${text}`).then((counted) => {
      if (!wanted) return;
      setTokens(counted);
      if (counted <= MAX_SECRET_TOKENS && (text || null) !== secret) onChange(text || null);
    });
    return () => {
      wanted = false;
    };
  }, [text]);
  const over = tokens > MAX_SECRET_TOKENS;
  return (
    <div class="secret-form">
      <label class="row">
        <b>Your secret</b>
        <input
          ref={input}
          value={text}
          placeholder={SAMPLE_SECRET}
          maxLength={MAX_CHARACTERS}
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
          dir="auto"
          aria-invalid={over}
          aria-describedby="secret-count"
          onKeyDown={(event) => !event.isComposing && ['Enter', 'Escape'].includes(event.key) && onDone()}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <p id="secret-count" aria-live="polite">
        <b class={over ? 'bad' : ''}>
          {tokens} of {MAX_SECRET_TOKENS} tokens.
        </b>{' '}
        {over
          ? 'That is more than the reply has room for. Shorten it; until then the last secret that fitted is used.'
          : 'It goes into the victim’s prompt, and stays in your browser: nothing is sent anywhere.'}
      </p>
    </div>
  );
}
