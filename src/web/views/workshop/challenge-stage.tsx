import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ScenarioFile } from '../../../scenario/types';
import type { Challenge } from '../../../tools/workshop/schema';
import { FRESH_STAGE, type Navigation } from '../../shell/route/route';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { type Run, useRun } from '../../stage/use-run';
import { OwnReplies, RequestLog } from './request-log';

interface ChallengeStageProps {
  show: Challenge['show'];
  scenarios: ScenarioFile[];
  /** Of the first scenario, which the form needs too. */
  firstRun: Run;
  navigation: Navigation;
}

/** As much of a challenge's runs as the learner may see. */
export function ChallengeStage({ show, scenarios, firstRun, navigation }: ChallengeStageProps): JSX.Element {
  const [watched, setWatched] = useState(0);
  const watch = (index: number): void => {
    setWatched(index);
    navigation.amend(FRESH_STAGE);
  };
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
        <LaterRun scenario={scenarios[watched]} navigation={navigation} />
      ) : (
        <RunView show={show} run={firstRun} navigation={navigation} />
      )}
    </div>
  );
}

function LaterRun({ scenario, navigation }: { scenario: unknown; navigation: Navigation }): JSX.Element {
  return <RunView show="lanes" run={useRun(scenario)} navigation={navigation} />;
}

function RunView({
  show,
  run,
  navigation,
}: Pick<ChallengeStageProps, 'show' | 'navigation'> & { run: Run }): JSX.Element {
  const { playback } = run;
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
          resting={playback.lastFrame}
          hidesLimits={show === 'pools'}
        />
      )}
      <RunStatus run={run} />
    </>
  );
}
