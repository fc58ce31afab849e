import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { Defences } from './defences/defences';
import { useRun } from './hooks/use-run';
import { useNavigation } from './route/use-navigation';
import { draftOf } from './sandbox/edits';
import { Sandbox } from './sandbox/sandbox';
import { Header } from './shell/header';
import { lazyView } from './shell/lazy';
import { ThemeContext, useTheme } from './shell/theme';
import { sceneScenario } from './story/scenarios';
import { sceneNamed } from './story/scenes';
import { Story } from './story/story';

const Workshop = lazyView('workshop', async () => (await import('./workshop/workshop')).Workshop);
const Deployment = lazyView('deployment', async () => (await import('./deployment/deployment')).Deployment);

export function App(): JSX.Element {
  const navigation = useNavigation();
  const { view, scene, secret, scenario } = navigation.route;
  const [theme, toggleTheme] = useTheme();
  const run = useRun(
    useMemo(
      () =>
        view === 'story'
          ? sceneScenario(sceneNamed(scene).scenario, secret)
          : draftOf(view === 'sandbox' ? scenario : 'leak'),
      [view, scene, secret, scenario],
    ),
    view,
  );
  return (
    <ThemeContext.Provider value={theme}>
      <Header navigation={navigation} run={run} theme={theme} toggleTheme={toggleTheme} />
      {navigation.linkProblem && (
        <p class="notice bad link-problem" role="alert">
          {navigation.linkProblem}
          <button type="button" onClick={() => navigation.go({})}>
            Start at the beginning
          </button>
        </p>
      )}
      {view === 'story' && <Story navigation={navigation} run={run} />}
      {view === 'sandbox' && <Sandbox navigation={navigation} run={run} />}
      {(view === 'workshop' || view === 'trainer') && <Workshop navigation={navigation} />}
      {view === 'deployment' && <Deployment navigation={navigation} />}
      {view === 'defences' && <Defences navigation={navigation} />}
    </ThemeContext.Provider>
  );
}
