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

/** What each draft's last search found, for when Undo or Back returns to it. */
const finished = new Map<string, Attempt>();

/** The explorer, on the page. What it says holds for one draft only. */
export function Search({ draft, lanes, runs, onFound }: SearchProps): JSX.Element {
  const [last, setAttempt] = useState<Attempt | null>(null);
  const attempt = last?.draft === draft ? last : finished.get(JSON.stringify(draft));
  const job = useRef<Job<Searched> | null>(null);
  const stop = (): void => {
    job.current?.cancel();
    job.current = null;
  };
  useEffect(
    () => () => {
      stop();
      setAttempt(null);
    },
    [draft],
  );
  const search = async (lane: number): Promise<void> => {
    const started: Job<Searched> = startJob<Searched, number>(
      (id, onStates) => lab.search(id, draft, lane, onStates),
      (states) => job.current === started && setAttempt({ draft, lane, states }),
    );
    job.current = started;
    setAttempt({ draft, lane, states: 0 });
    const answer = await started.answer;
    if (job.current !== started) return;
    finished.set(JSON.stringify(draft), { draft, lane, answer });
    setAttempt(null);
    const counterexample = 'value' in answer && answer.value.counterexample;
    if (!counterexample) return;
    finished.set(JSON.stringify(counterexample), { draft: counterexample, lane, answer });
    onFound(counterexample);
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
          <Outcome answer={attempt.answer} lane={nameOf(attempt.lane)} onPlay={onFound} />
        ) : (
          <p class="quiet">A run is one timing. This tries them all, and plays the shortest that does harm.</p>
        )}
      </div>
    </section>
  );
}

interface OutcomeProps {
  answer: Answer<Searched>;
  lane: string;
  onPlay(counterexample: ScenarioFile): void;
}

function Outcome({ answer, lane, onPlay }: OutcomeProps): JSX.Element {
  if ('problems' in answer)
    return (
      <p class="notice bad">Not searched: {answer.problems.map(({ field, message }) => `${field ?? ''} ${message}`)}</p>
    );
  const { result, states, outOfBounds, assumptions, counterexample } = answer.value;
  if (counterexample) {
    return (
      <p class="notice bad">
        The search of <bdi>{lane}</bdi> found harm. {counterexample.description}{' '}
        <button type="button" onClick={() => onPlay(counterexample)}>
          Play that order
        </button>
      </p>
    );
  }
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
