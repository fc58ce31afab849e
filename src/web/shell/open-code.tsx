import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { InputError } from '../../base/errors';
import { fromFragment } from './route/fragment';
import type { Route } from './route/route';

/** Takes a code, or a link to any copy of the page: both end in the same fragment. */
export function OpenCode({ onOpen }: { onOpen(route: Route): void }): JSX.Element {
  const [code, setCode] = useState('');
  const [problem, setProblem] = useState('');
  const open = (event: Event): void => {
    event.preventDefault();
    try {
      // Mail and chat programs break long lines.
      onOpen(fromFragment(code.slice(code.indexOf('#') + 1).replace(/\s/g, '')));
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      setProblem(error.message);
    }
  };
  return (
    <form onSubmit={open}>
      <div class="row">
        <input
          aria-label="Paste a code"
          placeholder="Paste someone else’s code or link"
          required
          value={code}
          onInput={(event) => setCode(event.currentTarget.value)}
        />
        <button type="submit">Open</button>
      </div>
      {problem && (
        <p class="bad" role="alert">
          {problem}
        </p>
      )}
    </form>
  );
}
