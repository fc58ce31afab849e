// A challenge whose answer is code. The judge searches every order of events, and the stage plays one that beats it.
import './exercise.css';
import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { describeProblem } from '../../../../base/errors';
import { scenariosOf } from '../../../../tools/workshop/entries';
import type { Judgement } from '../../../../tools/workshop/judge';
import type { PolicyInput } from '../../../../tools/workshop/schema';
import { fillText } from '../../../../tools/workshop/template';
import { download } from '../../../shell/download';
import { LazyEditor, lineOf } from '../../../shell/editor/lazy-editor';
import type { Navigation } from '../../../shell/route/route';
import { type Job, lab, startJob } from '../../../worker/client';
import { type BriefProps, Debrief, HintButton, Hints, useFeedback } from '../brief';
import { Checks } from './checks';
import { ExerciseStage, type Showing } from './exercise-stage';
import { ReferenceCard } from './reference';

interface ExerciseProps extends BriefProps {
  input: PolicyInput;
  navigation: Navigation;
  hidesFlag?: boolean;
  /** Goes above the goal, and under the debrief. */
  heading: ComponentChildren;
  onward: ComponentChildren;
}

export function Exercise(props: ExerciseProps): JSX.Element {
  const { challenge, coursework, input, navigation } = props;
  const { variables } = coursework.workshop;
  const { hints, solved } = coursework.attemptAt(challenge);
  const { code, isGuest, write, adopt, dismiss } = useCode(props);
  const [verdict, setVerdict] = useState<{ code: string; judgement: Judgement } | null>(null);
  const [isRunning, setRunning] = useState(false);
  const job = useRef<Job<Judgement> | null>(null);
  const stop = (): void => {
    job.current?.cancel();
    job.current = null;
    setRunning(false);
  };
  useEffect(() => stop, []);

  const run = async (): Promise<void> => {
    stop();
    const started = startJob<Judgement>((id) => lab.judgeExercise(id, challenge, variables, { [input.id]: code }));
    job.current = started;
    setRunning(true);
    const answer = await started.answer;
    if (job.current !== started) return;
    stop();
    const refusal = 'problems' in answer ? answer.problems.map(describeProblem).join(' ') : null;
    const judgement = 'value' in answer ? answer.value : { refusal, leaked: null, searches: [] };
    if (judgement.refusal === null && !isGuest) coursework.record(challenge, { solved: true });
    navigation.amend({ step: null, follow: null, inspect: null, zoom: null });
    setVerdict({ code, judgement });
  };
  const reset = (): void => {
    if (code !== input.start && !confirm('Go back to the code that this began with? Yours will be lost.')) return;
    write(input.start);
    setVerdict(null);
  };

  const showing = useMemo((): Showing => {
    const runOf = (policy: string, index = 0) => scenariosOf(challenge, { ...variables, [input.id]: policy })[index];
    const { refusal, check, run: failed, searches = [] } = verdict?.judgement ?? {};
    const beaten = searches[check ?? -1]?.counterexample;
    if (beaten) return { title: 'How it fails', ...beaten, plays: true };
    if (verdict && (refusal === null || check !== undefined))
      return { title: 'With your code', scenario: runOf(verdict.code, failed), plays: true };
    return { title: 'With the bug', scenario: runOf(input.start), plays: false };
  }, [verdict, challenge]);

  const current = verdict?.code === code ? verdict.judgement : undefined;
  const feedback = useFeedback(verdict, hints);
  return (
    <main class="workbench exercise">
      <div class="brief card">
        {props.heading}
        <p>{fillText(challenge.goal, variables)}</p>
        {isGuest && (
          <div class="notice warn guest" role="alert">
            This code came in a link. Your own work on this exercise is still saved.
            <p class="row">
              <button type="button" onClick={dismiss}>
                Go back to mine
              </button>
              <button type="button" onClick={adopt}>
                Replace mine with this
              </button>
            </p>
          </div>
        )}
        <LazyEditor
          label={input.label}
          value={code}
          errorLine={current?.check === undefined ? lineOf(current?.refusal) : undefined}
          onChange={write}
          onSubmit={run}
        />
        <p class="row">
          <button type="button" class="primary" title="Ctrl+Enter" onClick={isRunning ? stop : run}>
            {isRunning ? 'Cancel' : 'Run'}
          </button>
          <HintButton {...props} />
          <button type="button" onClick={reset}>
            Reset
          </button>
          <button type="button" class="plain" onClick={() => download('policy.js', code, 'text/javascript')}>
            <u>Save as a file</u>
          </button>
          {isRunning && <progress aria-label="Searching" />}
        </p>
        <div ref={feedback} class="feedback" role="status">
          {verdict && (
            <div class="verdict-of-code">
              {!current && <small>The code has changed since this. Run it again.</small>}
              <Checks checks={challenge.checks} judgement={verdict.judgement} />
              {verdict.judgement.check !== undefined && (
                <button type="button" class="watch" onClick={() => document.querySelector('.stage')?.scrollIntoView()}>
                  See how, below ↓
                </button>
              )}
            </div>
          )}
          {solved && (
            <Debrief {...props} earlier={current?.refusal !== null}>
              {props.onward}
            </Debrief>
          )}
          <Hints {...props} />
        </div>
        <ReferenceCard decisions={input.decisions} />
      </div>
      <ExerciseStage showing={showing} navigation={navigation} />
    </main>
  );
}

/** The code on show. A link's stays in the route, where edits to it go too, until it may take the place of saved work. */
function useCode({ challenge, coursework, input, navigation: { route, amend } }: ExerciseProps) {
  const saved = String(coursework.attemptAt(challenge).inputs[input.id]);
  const save = (code: string): void => coursework.record(challenge, { inputs: { [input.id]: code } });
  const isGuest = route.policy !== null && saved !== input.start && saved !== route.policy;
  const dismiss = (): void => amend({ policy: null });
  const adopt = (): void => {
    if (route.policy !== null) save(route.policy);
    dismiss();
  };
  useEffect(() => void (route.policy !== null && !isGuest && adopt()), [route.policy]);
  return {
    code: route.policy ?? saved,
    isGuest,
    write: (code: string): void => (isGuest ? amend({ policy: code }) : save(code)),
    adopt,
    dismiss,
  };
}
