import type { JSX } from 'preact';
import type { ScenarioFile } from '../../../scenario/types';
import type { Challenge } from '../../../tools/workshop/schema';
import type { Navigation } from '../../shell/route/route';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { type Run, useRun } from '../../stage/use-run';
import { OwnReplies, RequestLog } from './request-log';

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
export function ChallengeStage(props: ChallengeStageProps): JSX.Element {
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
          resting={playback.lanes[0]?.answeredAt.get(subject) ?? playback.lastFrame}
          subject={subject < 0 ? undefined : subject}
          hidesLimits={show === 'pools'}
        />
      )}
      <RunStatus run={run} />
    </>
  );
}
