import './secret-form.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useRemembered } from '../../shell/hooks/use-remembered';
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
  // What is too long is kept as well, so that it can be shortened later.
  const [unused, remember] = useRemembered<string | null>('secret that is too long', null);
  const [text, setText] = useState(unused ?? secret ?? '');
  const [tokens, setTokens] = useState(0);
  const input = useRef<HTMLInputElement>(null);
  const latest = useRef({ text, fits: Promise.resolve(true) });
  // The count may come after the form has closed, as when the worker is still loading. It is used all the same.
  const consider = (next: string): void => {
    setText(next);
    // In the prompt a space comes before it, and joins its first token.
    const fits = lab.countTokens(next && ` ${next}`).then((counted) => {
      if (latest.current.text !== next) return false;
      setTokens(counted);
      remember(() => (counted > MAX_SECRET_TOKENS ? next : null));
      if (counted <= MAX_SECRET_TOKENS) onChange(next || null);
      return counted <= MAX_SECRET_TOKENS;
    });
    latest.current = { text: next, fits };
  };
  useLayoutEffect(() => {
    input.current?.focus();
    consider(text);
  }, []);
  const onKeyDown = async ({ key, isComposing }: KeyboardEvent): Promise<void> => {
    if (!isComposing && (key === 'Escape' || (key === 'Enter' && (await latest.current.fits)))) onDone();
  };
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
          onKeyDown={onKeyDown}
          onInput={(event) => consider(event.currentTarget.value)}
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
