import './sandbox.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { BUILT_INS } from '../../../scenario/built-ins';
import { asEdited } from '../../../scenario/edited';
import type { ScenarioFile } from '../../../scenario/types';
import { useOnShow } from '../../shell/on-show';
import { draftOf } from '../../shell/route/draft';
import { FRESH_STAGE, lanesOnShow, type Navigation, type Route } from '../../shell/route/route';
import type { LaneExtras } from '../../stage/lane/lane';
import { Ruler } from '../../stage/lane/ruler';
import { MODEL_CAVEAT, ModelLoader } from '../../stage/model-loader';
import type { Picture } from '../../stage/playback/picture';
import { RunStatus } from '../../stage/run-status';
import { Stage } from '../../stage/stage';
import { useRun } from '../../stage/use-run';
import { AboutForm } from './about-form';
import { BugsForm } from './bugs-form';
import { DefencesForm } from './defences-form';
import { DeploymentForm } from './deployment-form';
import { withValue } from './edits';
import { type Form, FormContext } from './fields';
import { Files } from './files';
import { FleetForm } from './fleet-form';
import { PolicyForm } from './policy-form';
import { RequestsForm } from './requests-form';
import { Search } from './search';
import { gestureUnderWay, UndoButtons } from './undo';

export function Sandbox({ navigation }: { navigation: Navigation }): JSX.Element {
  const { route, visit, arrival, go, amend } = navigation;
  const draft = draftOf(route.scenario);
  const run = useRun(draft);
  const caveat =
    run.problems.length > 0
      ? 'The scenario has a mistake, so the link opens its settings and no run.'
      : run.playback?.trained && MODEL_CAVEAT;
  useOnShow({ computedOn: run.playback?.recording.result, sharing: caveat ? { caveat } : undefined });
  const arrivedWith = useMemo(() => draft, [visit]);
  const builtIn = typeof route.scenario === 'string' ? route.scenario : '';
  const lanes = lanesOnShow(route, draft.lanes.length);
  const scheduled = draft.lanes.some((lane) => lane.schedule);
  const replaceWith = (scenario: Route['scenario']): void => go({ ...FRESH_STAGE, scenario });
  const form: Form = {
    draft,
    problems: run.problems,
    change: (scenario) => amend({ scenario: asEdited(scenario), step: null, inspect: null }, gestureUnderWay()),
  };
  const { playFrom } = arrival;
  const from =
    typeof playFrom === 'number' && run.current && route.step === null && arrivedWith === draft ? playFrom : undefined;
  const intro = useMemo(() => (from === undefined ? undefined : { from }), [visit, from]);
  const extrasOf = (picture: Picture): LaneExtras => {
    // The ruler foretells what the built-in engines do.
    if (picture.config.hasPolicy) return {};
    const { id, request } = picture.request;
    const index = draft.requests.findIndex((listed) => listed.id === id);
    const dragged = draft.requests[index]?.padToTokens;
    const resize = (tokens: number): void => {
      form.change(withValue(draft, ['requests', index, 'padToTokens'], tokens));
      amend({ follow: request });
    };
    return {
      ruler: (
        <Ruler
          picture={picture}
          tokens={typeof dragged === 'number' ? dragged : undefined}
          onChange={index < 0 ? undefined : resize}
        />
      ),
    };
  };
  return (
    <main class="workbench sandbox">
      <FormContext.Provider value={form}>
        <div class="settings card">
          <h1 class="unseen">Sandbox</h1>
          <div class="field">
            <label for="scenario">Scenario</label>
            <select id="scenario" value={builtIn} onChange={(event) => replaceWith(event.currentTarget.value)}>
              {!builtIn && <option value="">Yours: {String(draft.title ?? 'untitled')}</option>}
              {[...BUILT_INS].map(([name, { title }]) => (
                <option key={name} value={name}>
                  {title} ({name})
                </option>
              ))}
            </select>
          </div>
          <UndoButtons navigation={navigation} />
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
                  form.change({ ...draft, lanes: draft.lanes.map((lane) => withValue(lane, ['schedule'], undefined)) })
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
          <Files run={run} onOpen={replaceWith} />
          <Search
            draft={draft}
            lanes={lanes}
            runs={run.current}
            onFound={(scenario) => go({ ...FRESH_STAGE, lanes: route.lanes, scenario }, { playFrom: 0 })}
          />
          <DeploymentForm lanes={lanes} lastRun={run.playback?.recording.result.lanes ?? []} />
          <FleetForm lanes={lanes} />
          <DefencesForm lanes={lanes} />
          <BugsForm lanes={lanes} />
          <PolicyForm lanes={lanes} />
          <RequestsForm lanes={lanes} />
          <AboutForm />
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
                resting={run.playback.lastFrame}
                intro={intro}
                forks={run.current}
                extrasOf={extrasOf}
              />
            )}
            <RunStatus run={run} />
          </>
        )}
      </div>
    </main>
  );
}

function ModelNeeded({ draft, onLoaded }: { draft: ScenarioFile; onLoaded(): void }): JSX.Element {
  return (
    <section class="model-needed card">
      <h2>This scenario runs on a trained model</h2>
      <p>
        It names <code>{String(draft.model)}</code>. Nothing is fetched until you ask. Running it fetches that model
        from Hugging Face, once, and keeps it in this browser. Your scenario stays on this machine.
      </p>
      <ModelLoader key={draft.model} scenario={draft} onLoaded={onLoaded} />
    </section>
  );
}
