import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { asCode } from '../../../../base/format';
import type { Blame, PolicyCall } from '../../../../tools/explore/blame';
import type { Navigation } from '../../../shell/route/route';
import { RunStatus } from '../../../stage/run-status';
import { Stage } from '../../../stage/stage';
import { useRun } from '../../../stage/use-run';
import { restingOf } from '../resting';

/** A run to show, and what it is. */
export interface Showing {
  title: string;
  scenario: unknown;
  plays: boolean;
  decidedBy?: Blame | null;
}

export function ExerciseStage({ showing, navigation }: { showing: Showing; navigation: Navigation }): JSX.Element {
  const { title, scenario, plays, decidedBy } = showing;
  const run = useRun(scenario);
  const playback = run.current ? run.playback : null;
  const intro = useMemo(() => (plays ? { from: 0 } : undefined), [showing]);
  const mark = decidedBy ? playback?.lanes[0]?.frames[decidedBy.step] : undefined;
  return (
    <div class="stage">
      {playback && (
        <Stage
          playback={playback}
          navigation={navigation}
          resting={restingOf(playback)}
          intro={intro}
          mark={mark}
          titles={playback.lanes.length === 1 ? [title] : undefined}
          extrasOf={({ frame }, { seek }) => ({
            ruler: decidedBy && mark !== undefined && (
              <div class={`decided ${frame === mark ? 'now' : ''}`}>
                <b>
                  {frame < mark
                    ? 'This call will decide it'
                    : frame > mark
                      ? 'This call decided it'
                      : 'This call decides it, now'}
                </b>
                <button type="button" class="plain screen-only" onClick={() => seek(mark)}>
                  <u>Go to that moment</u>
                </button>
                <Call {...decidedBy} />
                {decidedBy.sameAs && <small>An earlier call gave the same key:</small>}
                {decidedBy.sameAs && <Call {...decidedBy.sameAs} />}
              </div>
            ),
          })}
        />
      )}
      <RunStatus run={{ ...run, playback }} />
    </div>
  );
}

function Call({ decision, argument, answer }: PolicyCall): JSX.Element {
  return (
    <code>
      {decision}({asCode(argument)}) <b class="bad">→&nbsp;{asCode(answer)}</b>
    </code>
  );
}
