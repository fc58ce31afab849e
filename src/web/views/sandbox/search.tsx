import './search.css';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../../base/format';
import type { ScenarioFile } from '../../../scenario/types';
import { type Job, lab, startJob } from '../../worker/client';
import type { Answer } from '../../worker/recording';
import type { Searched } from '../../worker/search';

interface SearchProps {
  draft: ScenarioFile;
  lanes: number[];
  runs: boolean;
  onFound(counterexample: ScenarioFile): void;
}

interface Attempt {
  draft: ScenarioFile;
  lane: number;
  states?: number;
  answer?: Answer<Searched>;
}

/** The explorer, on the page. What it says holds for one draft, and goes with the first edit. */
export function Search({ draft, lanes, runs, onFound }: SearchProps): JSX.Element {
  const [last, setAttempt] = useState<Attempt | null>(null);
  const attempt = last?.draft === draft ? last : null;
  const job = useRef<Job<Searched> | null>(null);
  const stop = (): void => {
    job.current?.cancel();
    job.current = null;
  };
  useEffect(() => stop, [draft]);
  const search = async (lane: number): Promise<void> => {
    const started: Job<Searched> = startJob<Searched, number>(
      (id, onStates) => lab.search(id, draft, lane, onStates),
      (states) => job.current === started && setAttempt({ draft, lane, states }),
    );
    job.current = started;
    setAttempt({ draft, lane, states: 0 });
    const answer = await started.answer;
    if (job.current !== started) return;
    setAttempt({ draft, lane, answer });
    if ('value' in answer && answer.value.counterexample) onFound(answer.value.counterexample);
  };
  const nameOf = (lane: number): string => String(draft.lanes[lane]?.name);
  return (
    <section class="search">
      <h2>Search every order</h2>
      {attempt?.states === undefined ? (
        <p class="row">
          {lanes.map((lane) => (
            <button key={lane} type="button" disabled={!runs} onClick={() => search(lane)}>
              Search <bdi>{nameOf(lane)}</bdi>
            </button>
          ))}
        </p>
      ) : (
        <p class="row">
          <progress aria-label="Searching" /> <span>{plural(attempt.states, 'state')}</span>
          <button
            type="button"
            onClick={() => {
              stop();
              setAttempt(null);
            }}
          >
            Cancel
          </button>
        </p>
      )}
      <div role="status">
        {attempt?.answer ? (
          <Outcome answer={attempt.answer} lane={nameOf(attempt.lane)} />
        ) : (
          <p class="quiet">A run is one timing. This tries them all, and plays the shortest that does harm.</p>
        )}
      </div>
    </section>
  );
}

function Outcome({ answer, lane }: { answer: Answer<Searched>; lane: string }): JSX.Element {
  if ('problems' in answer)
    return (
      <p class="notice bad">Not searched: {answer.problems.map(({ field, message }) => `${field ?? ''} ${message}`)}</p>
    );
  const { result, states, outOfBounds, assumptions } = answer.value;
  if (result !== 'exhausted') {
    const why =
      outOfBounds ?? `It stopped after ${plural(states, 'state')}. Use fewer requests or faults, or kvlab explore.`;
    return (
      <p class="notice warn">
        The search of <bdi>{lane}</bdi> cannot tell. {why}
      </p>
    );
  }
  return (
    <details class="notice" open>
      <summary>
        No harm in all {plural(states, 'state')} of <bdi>{lane}</bdi>, if these things hold
      </summary>
      <ul>
        {assumptions.map((assumption) => (
          <li key={assumption}>{assumption}</li>
        ))}
      </ul>
    </details>
  );
}
