import './app.css';
import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { ComputeContext, useComputeChoice } from './shell/compute';
import { GlossaryProvider } from './shell/glossary';
import { Header } from './shell/header';
import { useRootClass } from './shell/hooks/use-root-class';
import { lazyView } from './shell/lazy';
import { draftOf } from './shell/route/draft';
import { useNavigation } from './shell/route/use-navigation';
import { ThemeContext, useTheme } from './shell/theme';
import { useRun } from './stage/use-run';
import { usePresenting } from './views/presenter/presenter-tools';
import { sceneNamed } from './views/story/chapters';
import { sceneScenario } from './views/story/scenarios';
import { Story } from './views/story/story';
import type { ComputeChoice } from './worker/recording';

const Sandbox = lazyView('sandbox', async () => (await import('./views/sandbox/sandbox')).Sandbox);
const DefencesView = lazyView('defences', async () => (await import('./views/defences/defences')).DefencesView);
const WorkshopView = lazyView('workshop', async () => (await import('./views/workshop/workshop')).WorkshopView);
const ModelChapter = lazyView('model', async () => (await import('./views/model/chapter')).ModelChapter);
const YourDeploymentView = lazyView(
  'deployment',
  async () => (await import('./views/your-deployment/your-deployment')).YourDeploymentView,
);

export function App(): JSX.Element {
  const [compute, chooseCompute] = useComputeChoice();
  return (
    <ComputeContext.Provider value={compute}>
      <GlossaryProvider>
        <Page chooseCompute={chooseCompute} />
      </GlossaryProvider>
    </ComputeContext.Provider>
  );
}

function Page({ chooseCompute }: { chooseCompute(choice: ComputeChoice): void }): JSX.Element {
  const navigation = useNavigation();
  const { view, scene, secret, scenario, present, embed } = navigation.route;
  usePresenting(present && (view === 'story' || view === 'defences'));
  useRootClass('embedded', embed && ['story', 'model', 'sandbox'].includes(view));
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
      <Header
        navigation={navigation}
        result={run.playback?.recording.result}
        runs={run.problems.length === 0}
        theme={theme}
        toggleTheme={toggleTheme}
        chooseCompute={chooseCompute}
      />
      {navigation.linkProblem && (
        <p class="notice bad link-problem" role="alert">
          {navigation.linkProblem}
          <button type="button" onClick={() => navigation.go({})}>
            Start at the beginning
          </button>
        </p>
      )}
      {view === 'story' && <Story navigation={navigation} run={run} />}
      {view === 'model' && <ModelChapter navigation={navigation} />}
      {view === 'sandbox' && <Sandbox navigation={navigation} run={run} />}
      {(view === 'workshop' || view === 'trainer') && <WorkshopView navigation={navigation} />}
      {view === 'deployment' && <YourDeploymentView navigation={navigation} />}
      {view === 'defences' && <DefencesView navigation={navigation} />}
    </ThemeContext.Provider>
  );
}
