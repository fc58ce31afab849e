import type { JSX } from 'preact';
import { configForPair } from '../../../protocol/fleet';
import { BUILT_INS } from '../../../scenario/built-ins';
import { FRESH_STAGE, lanesOnShow, type Navigation } from '../../shell/route/route';
import { Ruler } from '../../stage/lane/ruler';
import type { Picture } from '../../stage/playback/picture';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import type { Run } from '../../stage/use-run';
import { DefencesForm } from './defences-form';
import { DeploymentForm } from './deployment-form';
import { draftOf, rulerRequest, withValue } from './edits';
import { type Form, FormContext } from './fields';
import { Files } from './files';
import { FleetForm } from './fleet-form';
import { ModelNeeded } from './model-needed';
import { RequestsForm } from './requests-form';

export function Sandbox({ navigation, run }: { navigation: Navigation; run: Run }): JSX.Element {
  const { route, go, amend } = navigation;
  const draft = draftOf(route.scenario);
  const builtIn = typeof route.scenario === 'string' ? route.scenario : '';
  const lanes = lanesOnShow(route, draft.lanes.length);
  const scheduled = draft.lanes.some((lane) => lane.schedule);
  const form: Form = {
    draft,
    problems: run.problems,
    // The first edit leaves the built-in behind it in the history.
    change: (scenario, kind) => (kind || builtIn ? go : amend)({ scenario, step: null, inspect: null }),
  };
  const ruler = ({ playback, lane, pair }: Picture): JSX.Element | undefined => {
    const index = rulerRequest(draft, playback.requestAt(playback.featured).id);
    const { id, padToTokens } = draft.requests[index] ?? {};
    const request = playback.requests.find((planned) => planned.id === id);
    // The bands are those of the workers that this request goes to.
    const config = configForPair(lane.result.config, lane.result.requests.find((each) => each.id === id)?.pair ?? pair);
    const resize = (tokens: number): void => form.change(withValue(draft, ['requests', index, 'padToTokens'], tokens));
    return (
      request && (
        <Ruler
          config={config}
          request={request}
          tokens={typeof padToTokens === 'number' ? padToTokens : request.promptTokens}
          onChange={resize}
        />
      )
    );
  };
  return (
    <main class="sandbox">
      <FormContext.Provider value={form}>
        <div class="settings card">
          <h1 class="unseen">Sandbox</h1>
          <div class="field">
            <label for="scenario">Scenario</label>
            <select
              id="scenario"
              value={builtIn}
              onChange={(event) => go({ ...FRESH_STAGE, scenario: event.currentTarget.value })}
            >
              {!builtIn && <option value="">Yours: {String(draft.title ?? 'untitled')}</option>}
              {[...BUILT_INS].map(([name, { title }]) => (
                <option key={name} value={name}>
                  {name}: {title}
                </option>
              ))}
            </select>
          </div>
          {draft.description && (
            <p class="quiet">
              {String(draft.description)} {draft.source && <i>Source: {String(draft.source)}.</i>}
            </p>
          )}
          {scheduled && (
            <p class="notice warn">
              A saved order of steps drives this run, and an edit can break it.{' '}
              <button
                type="button"
                onClick={() =>
                  form.change(
                    { ...draft, lanes: draft.lanes.map((lane) => withValue(lane, ['schedule'], undefined)) },
                    'undoable',
                  )
                }
              >
                Use the clock instead
              </button>
            </p>
          )}
          {run.playback?.trained && !run.needsModel && (
            <p class="quiet">
              Run with <bdi>{run.playback.recording.result.model}</bdi>.
            </p>
          )}
          <Files run={run} />
          <DeploymentForm lanes={lanes} />
          <FleetForm lanes={lanes} />
          <DefencesForm lanes={lanes} />
          <RequestsForm lanes={lanes} />
        </div>
      </FormContext.Provider>
      <div class="stage">
        {run.needsModel ? (
          <ModelNeeded draft={draft} onLoaded={run.retry} />
        ) : (
          <>
            {run.playback && (
              <Stage
                playback={run.playback}
                navigation={navigation}
                restingFrame={run.playback.lastFrame}
                figure={ruler}
              />
            )}
            <RunStatus run={run} />
          </>
        )}
      </div>
    </main>
  );
}
