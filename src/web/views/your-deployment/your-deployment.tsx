import { useOnShow } from '../../shell/on-show';
import './your-deployment.css';
import type { JSX } from 'preact';
import { InputError } from '../../../base/errors';
import type { ScenarioFile } from '../../../scenario/types';
import type { Survey } from '../../../tools/check/node';
import { scenarioOf } from '../../../tools/check/simulate';
import type { Navigation, Route } from '../../shell/route/route';
import { CheckTool } from './check-tool';
import { ReplayTool } from './replay-tool';
import { useNodes } from './use-nodes';

const TITLES: Record<Route['tool'], string> = { check: 'Are we exposed?', replay: 'Who would have been hit?' };

export function YourDeploymentView({ navigation }: { navigation: Navigation }): JSX.Element {
  const { tool } = navigation.route;
  const other = tool === 'check' ? 'replay' : 'check';
  useOnShow({ sharing: { caveat: 'The link opens this view empty, and carries nothing from your files.' } });
  const known = useNodes();
  return (
    <main class="paper deployment">
      <div class="row tabs">
        <h1>{TITLES[tool]}</h1>
        <button type="button" onClick={() => navigation.go({ tool: other })}>
          {TITLES[other]} →
        </button>
      </div>
      {tool === 'check' ? (
        <CheckTool known={known} navigation={navigation} />
      ) : (
        <ReplayTool fleet={known.isExample ? null : fleetOf(known.found)} />
      )}
    </main>
  );
}

function fleetOf(found: Survey): ScenarioFile | null {
  try {
    return scenarioOf(found, { withNames: true });
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}
