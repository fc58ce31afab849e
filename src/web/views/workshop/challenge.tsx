import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { InputError } from '../../../base/errors';
import { scenariosOf, startingEntries, valuesOf } from '../../../tools/workshop/entries';
import type { Challenge, Entries } from '../../../tools/workshop/schema';
import { fillText, type Values } from '../../../tools/workshop/template';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { useRun } from '../../stage/use-run';
import { lab } from '../../worker/client';
import { InputField } from './inputs';
import { RequestLog } from './request-log';
import type { Classroom } from './use-progress';

/** The first run of a challenge under these entries, or why they do not make one. */
export function firstRun(
  challenge: Challenge,
  variables: Values,
  entries = startingEntries(challenge, variables),
): { scenario?: unknown; problem?: string } {
  try {
    return { scenario: scenariosOf(challenge, valuesOf(challenge, variables, entries))[0] };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
}

export function ChallengePage({
  challenge,
  classroom,
  navigation,
}: {
  challenge: Challenge;
  classroom: Classroom;
  navigation: Navigation;
}): JSX.Element {
  const { pack, variables } = classroom.workshop;
  const { inputs, hints, solved } = classroom.attemptAt(challenge);
  const { classCode } = classroom.progress;
  const index = pack.challenges.indexOf(challenge);
  const [checked, setChecked] = useState<{ entries: string; refusal: string | null } | null>(null);
  const entries = JSON.stringify(inputs);
  const { scenario, problem } = useMemo(() => firstRun(challenge, variables, inputs), [entries, variables]);
  const lastGood = useRef(scenario ?? firstRun(challenge, variables).scenario);
  lastGood.current = scenario ?? lastGood.current;
  const run = useRun(lastGood.current);
  const feedback = useRef<HTMLDivElement>(null);
  const hintsAtOpening = useRef(hints);
  useEffect(
    () => void (checked && feedback.current?.firstElementChild?.scrollIntoView({ block: 'nearest' })),
    [checked],
  );
  useEffect(() => {
    if (hints !== hintsAtOpening.current) feedback.current?.lastElementChild?.scrollIntoView({ block: 'nearest' });
    hintsAtOpening.current = hints;
  }, [hints]);

  const enter = (change: Entries): void => {
    classroom.record(challenge, { inputs: { ...inputs, ...change } });
    navigation.amend(FRESH_STAGE);
  };
  const check = async (event: Event): Promise<void> => {
    event.preventDefault();
    const { refusal } = await lab.judge(challenge, variables, inputs);
    if (refusal === null) classroom.record(challenge, { solved: true });
    setChecked({ entries, refusal });
  };
  const open = (id: string | null): void => navigation.go({ ...FRESH_STAGE, challenge: id });
  const refusal = checked?.entries === entries ? checked.refusal : null;
  const show = solved ? 'lanes' : challenge.show;
  const next = pack.challenges[index + 1];
  return (
    <main class="sandbox challenge">
      <form class="brief card" onSubmit={check}>
        <p class="row">
          <button type="button" class="plain" onClick={() => open(null)}>
            <u>← All challenges</u>
          </button>
          {challenge.core && <span class="tag">Core</span>}
          <small>{classCode ? `Class ${classCode}` : 'No class code'}</small>
        </p>
        <h1>
          {index + 1}. {challenge.title}
        </h1>
        {classroom.notice && (
          <p class="notice warn" role="alert">
            {classroom.notice}
          </p>
        )}
        <p>{fillText(challenge.goal, variables)}</p>
        {challenge.inputs.map((input) => (
          <InputField
            key={input.id}
            input={input}
            entry={inputs[input.id]}
            playback={run.playback}
            onChange={(entry) => enter({ [input.id]: entry })}
          />
        ))}
        <p class="row">
          <button type="submit" class="primary">
            Check
          </button>
          <button
            type="button"
            aria-disabled={hints >= challenge.hints.length}
            onClick={() => classroom.record(challenge, { hints: Math.min(challenge.hints.length, hints + 1) })}
          >
            Hint ({challenge.hints.length - hints} left)
          </button>
          <button
            type="button"
            onClick={() => {
              if (solved && !confirm('Reset this challenge? It will no longer count as solved.')) return;
              setChecked(null);
              classroom.record(challenge, null);
            }}
          >
            Reset
          </button>
        </p>
        <div ref={feedback} class="feedback" role="status">
          {(problem ?? refusal) && (
            <p class="notice bad">{refusal ? `${solved ? 'Not this one' : 'Not yet'}. ${refusal}` : problem}</p>
          )}
          {solved ? (
            <div class="notice debrief">
              <b class="good">✓ Solved{refusal && ' earlier'}</b>
              <p>{fillText(challenge.debrief, variables)}</p>
              <button type="button" onClick={() => open(next?.id ?? null)}>
                {next ? 'Next challenge' : 'Get your completion code'}
              </button>
            </div>
          ) : (
            challenge.hints.slice(0, hints).map((hint, at) => (
              <p key={hint} class="hint">
                <b>Hint {at + 1}.</b> {fillText(hint, variables)}
              </p>
            ))
          )}
        </div>
      </form>
      <div class="stage">
        {run.playback && show === 'log' && (
          <div class="card log-frame">
            <RequestLog playback={run.playback} />
          </div>
        )}
        {run.playback && show !== 'log' && (
          <Stage
            playback={run.playback}
            navigation={navigation}
            resting={run.playback.lastFrame}
            hidesLimits={show === 'pools'}
          />
        )}
        <RunStatus run={run} />
      </div>
    </main>
  );
}
