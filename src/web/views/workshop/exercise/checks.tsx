import type { JSX } from 'preact';
import type { Judgement } from '../../../../tools/workshop/judge';
import type { ChallengeCheck } from '../../../../tools/workshop/schema';

const MARKS = { passed: ['good', '✓'], failed: ['bad', '✗'], untried: ['quiet', '–'] };

/** Each check, as far as the judge went. */
export function Checks({ checks, judgement }: { checks: ChallengeCheck[]; judgement: Judgement }): JSX.Element {
  const { refusal, check: failed, searches } = judgement;
  if (refusal !== null && failed === undefined) return <p class="notice bad">{refusal}</p>;
  const assumptions = [...new Set(searches.flatMap((search) => search?.assumptions ?? []))];
  return (
    <>
      <ol class="checks">
        {checks.map((check, index) => {
          const state = index === failed ? 'failed' : index < (failed ?? checks.length) ? 'passed' : 'untried';
          const [tone, mark] = MARKS[state];
          const extent = state === 'passed' && searches[index]?.extent;
          return (
            <li key={index} class={state}>
              <b class={tone} role="img" aria-label={state}>
                {mark}
              </b>
              <span>
                {('title' in check && check.title) || `Check ${index + 1}`}{' '}
                {extent && (
                  <small>{check.kind === 'explore' ? `every order, in ${extent}` : `${extent} compared`}</small>
                )}
                {state === 'failed' && <span class="bad reason">{refusal}</span>}
              </span>
            </li>
          );
        })}
      </ol>
      {refusal === null && assumptions.length > 0 && (
        <details class="assumed">
          <summary>What the search assumed</summary>
          <ul>
            {assumptions.map((assumption) => (
              <li key={assumption}>{assumption}</li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
