import './challenge.css';
import type { JSX } from 'preact';
import { useMemo, useRef, useState } from 'preact/hooks';
import { InputError } from '../../../base/errors';
import type { ScenarioFile } from '../../../scenario/types';
import { scenariosOf, startingEntries, valuesOf } from '../../../tools/workshop/entries';
import type { Challenge, Entries } from '../../../tools/workshop/schema';
import { fillText, type Values } from '../../../tools/workshop/template';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { type Run, useRun } from '../../stage/use-run';
import { lab } from '../../worker/client';
import { Debrief, HintButton, Hints, useFeedback, WayBack } from './brief';
import { Notices } from './class-setup';
import { InputField } from './inputs';
import { OwnReplies, RequestLog } from './request-log';
import { restingOf } from './resting';
import type { Classroom, Coursework } from './use-classroom';

/** A challenge's runs under these entries, or why they do not make any. */
function setUp(
  challenge: Challenge,
  variables: Values,
  entries = startingEntries(challenge, variables),
): { scenarios?: ScenarioFile[]; problem?: string } {
  try {
    return { scenarios: scenariosOf(challenge, valuesOf(challenge, variables, entries)) };
  } catch (error) {
    if (error instanceof InputError) return { problem: error.message };
    throw error;
  }
}

export function ChallengePage({
  challenge,
  classroom,
  coursework,
  navigation,
}: {
  challenge: Challenge;
  classroom: Classroom;
  coursework: Coursework;
  navigation: Navigation;
}): JSX.Element {
  const { workshop, attemptAt, record } = coursework;
  const { pack, variables } = workshop;
  const { inputs, hints, solved } = attemptAt(challenge);
  const index = pack.challenges.indexOf(challenge);
  const [checked, setChecked] = useState<{ entries: string; refusal: string | null } | null>(null);
  const entries = JSON.stringify(inputs);
  const { scenarios, problem } = useMemo(() => setUp(challenge, variables, inputs), [entries, variables]);
  const lastGood = useRef(scenarios ?? setUp(challenge, variables).scenarios ?? []);
  lastGood.current = scenarios ?? lastGood.current;
  const run = useRun(lastGood.current[0]);
  const feedback = useFeedback(checked, hints);

  const [watched, setWatched] = useState(0);
  const watch = (index: number): void => {
    setWatched(index);
    navigation.amend(FRESH_STAGE);
  };
  const enter = (change: Entries): void => {
    record(challenge, { inputs: { ...inputs, ...change } });
    navigation.amend(FRESH_STAGE);
  };
  const check = async (event: Event): Promise<void> => {
    event.preventDefault();
    const { refusal, run: failed } = await lab.judge(challenge, variables, inputs);
    if (challenge.show === 'runs' && failed !== undefined) watch(failed);
    if (refusal === null) record(challenge, { solved: true });
    setChecked({ entries, refusal });
  };
  const open = (id: string | null): void => navigation.go({ ...FRESH_STAGE, challenge: id });
  const refusal = checked?.entries === entries ? checked.refusal : null;
  const show = solved && challenge.show !== 'runs' ? 'lanes' : challenge.show;
  const next = pack.challenges[index + 1];
  return (
    <main class="workbench challenge">
      <form class="brief card" onSubmit={check}>
        <WayBack challenge={challenge} classroom={classroom} onBack={() => open(null)} />
        <h1>
          {index + 1}. {challenge.title}
        </h1>
        <Notices classroom={classroom} />
        <p>{fillText(challenge.goal, variables)}</p>
        {challenge.inputs.map((input) => (
          <InputField
            key={input.id}
            input={input}
            variables={variables}
            entry={inputs[input.id]}
            playback={run.playback}
            onChange={(entry) => enter({ [input.id]: entry })}
          />
        ))}
        <p class="row">
          <button type="submit" class="primary">
            Check
          </button>
          <HintButton challenge={challenge} coursework={coursework} />
          <button
            type="button"
            onClick={() => {
              if (solved && !confirm('Reset this challenge? It will no longer count as solved.')) return;
              setChecked(null);
              record(challenge, null);
            }}
          >
            Reset
          </button>
        </p>
        <div ref={feedback} class="feedback" role="status">
          {(problem ?? refusal) && (
            <p class="notice bad">{refusal ? `${solved ? 'Not this one' : 'Not yet'}. ${refusal}` : problem}</p>
          )}
          {solved && (
            <Debrief challenge={challenge} coursework={coursework} earlier={refusal !== null}>
              <button type="button" onClick={() => open(next?.id ?? null)}>
                {next ? 'Next challenge' : 'Get your completion code'}
              </button>
            </Debrief>
          )}
          <Hints challenge={challenge} coursework={coursework} />
        </div>
      </form>
      <ChallengeStage
        show={show}
        checks={challenge.checks}
        scenarios={lastGood.current}
        firstRun={run}
        watched={watched}
        watch={watch}
        navigation={navigation}
      />
    </main>
  );
}

interface ChallengeStageProps {
  show: Challenge['show'];
  checks: Challenge['checks'];
  scenarios: ScenarioFile[];
  /** Of the first scenario, which the form needs too. */
  firstRun: Run;
  watched: number;
  watch(run: number): void;
  navigation: Navigation;
}

/** As much of a challenge's runs as the learner may see. */
function ChallengeStage(props: ChallengeStageProps): JSX.Element {
  const { show, checks, scenarios, firstRun, watched, watch, navigation } = props;
  const judged = checks.find((check) => check.kind === 'request' && check.run === watched);
  const about = show === 'runs' && judged?.kind === 'request' ? judged.request : undefined;
  return (
    <div class="stage">
      {show === 'runs' && (
        <p class="row run-tabs">
          {scenarios.map(({ title }, index) => (
            <button
              key={index}
              type="button"
              class={index === watched ? 'primary' : ''}
              aria-pressed={index === watched}
              onClick={() => watch(index)}
            >
              {title ?? `Run ${index + 1}`}
            </button>
          ))}
        </p>
      )}
      {show === 'runs' && watched > 0 ? (
        <LaterRun scenario={scenarios[watched]} about={about} navigation={navigation} />
      ) : (
        <RunView show={show} run={firstRun} about={about} navigation={navigation} />
      )}
    </div>
  );
}

interface RunViewProps extends Pick<ChallengeStageProps, 'show' | 'navigation'> {
  run: Run;
  /** The id of the request whose answer the picture rests on. */
  about: string | undefined;
}

function LaterRun({ scenario, ...rest }: Omit<RunViewProps, 'show' | 'run'> & { scenario: unknown }): JSX.Element {
  return <RunView show="lanes" run={useRun(scenario)} {...rest} />;
}

function RunView({ show, run, about, navigation }: RunViewProps): JSX.Element {
  const { playback } = run;
  const subject = playback?.requests.findIndex(({ id }) => id === about) ?? -1;
  const Table = show === 'log' ? RequestLog : show === 'replies' ? OwnReplies : null;
  return (
    <>
      {playback && Table && (
        <div class="card log-frame" aria-busy={!run.current}>
          <Table requests={playback.lanes[0]?.result.requests ?? []} />
        </div>
      )}
      {playback && !Table && (
        <Stage
          playback={playback}
          navigation={navigation}
          resting={restingOf(playback, subject)}
          subject={subject < 0 ? undefined : subject}
          hidesLimits={show === 'pools'}
        />
      )}
      <RunStatus run={run} />
    </>
  );
}
