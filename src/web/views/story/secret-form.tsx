import './secret-form.css';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { lab } from '../../worker/client';
import { MAX_SECRET_TOKENS, SAMPLE_SECRET } from './scenarios';

/** Far more than the token limit can cover. It only bounds the work of counting. */
const MAX_CHARACTERS = 10_000;

interface SecretProps {
  secret: string | null;
  onChange(secret: string | null): void;
}

export function SecretForm({ secret, onChange }: SecretProps): JSX.Element {
  // What is too long is kept as well, so that it can be shortened later.
  const [tooLong, remember] = useRemembered<{ text: string; tokens: number } | null>('secret that is too long', null);
  const [text, setText] = useState(tooLong?.text ?? secret ?? '');
  const typed = useRef<string | null>(null);
  // A link can bring another secret to the step on show.
  useEffect(() => void (typed.current === null && !tooLong && setText(secret ?? '')), [secret]);
  // The count may come after the form has closed, as when the worker is still loading. It is used all the same.
  const consider = async (next: string): Promise<void> => {
    setText(next);
    typed.current = next;
    // In the prompt a space comes before it, and joins its first token.
    const tokens = await lab.countTokens(next && ` ${next}`);
    if (typed.current !== next) return;
    typed.current = null;
    remember(() => (tokens > MAX_SECRET_TOKENS ? { text: next, tokens } : null));
    if (tokens <= MAX_SECRET_TOKENS) onChange(next || null);
  };
  return (
    <div class="field secret-form">
      <label for="secret">Your secret</label>
      <input
        id="secret"
        value={text}
        placeholder={SAMPLE_SECRET}
        maxLength={MAX_CHARACTERS}
        autocomplete="off"
        autocapitalize="off"
        spellcheck={false}
        dir="auto"
        aria-invalid={tooLong !== null}
        aria-describedby="secret-count"
        onInput={(event) => consider(event.currentTarget.value)}
      />
      <small id="secret-count" aria-live="polite">
        {tooLong ? (
          <b class="bad">
            That is {tooLong.tokens} tokens, and a reply has room for {MAX_SECRET_TOKENS}. Shorten it.
          </b>
        ) : (
          'Make one up. It stays in your browser.'
        )}
      </small>
    </div>
  );
}
