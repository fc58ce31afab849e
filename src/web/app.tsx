import './app.css';
import type { FunctionComponent, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { ComputeContext, useComputeChoice } from './shell/compute';
import { GlossaryProvider } from './shell/glossary';
import { Header } from './shell/header';
import { useRootClass } from './shell/hooks/use-root-class';
import { lazyView } from './shell/lazy';
import { type OnShow, ReportOnShow } from './shell/on-show';
import type { Navigation, Route } from './shell/route/route';
import { useNavigation } from './shell/route/use-navigation';
import { ThemeContext, useTheme } from './shell/theme';
import { usePresenting } from './views/presenter/presenter-tools';

type View = FunctionComponent<{ navigation: Navigation }>;

const Opening = lazyView('opening', async () => (await import('./views/story/opening/opening')).Opening);
const Inside = lazyView('pool', async () => (await import('./views/inside/inside')).InsideThePool);
const Workshop = lazyView('workshop', async () => (await import('./views/workshop/workshop')).WorkshopView);

const VIEWS: Record<Route['view'], View> = {
  story: lazyView('story', async () => (await import('./views/story/story')).Story),
  model: lazyView('model', async () => (await import('./views/model/chapter')).ModelChapter),
  sandbox: lazyView('sandbox', async () => (await import('./views/sandbox/sandbox')).Sandbox),
  defences: lazyView('defences', async () => (await import('./views/defences/defences')).DefencesView),
  fix: Workshop,
  workshop: Workshop,
  trainer: Workshop,
  customers: lazyView('customers', async () => (await import('./views/customers/customers')).CustomersView),
  deployment: lazyView(
    'deployment',
    async () => (await import('./views/your-deployment/your-deployment')).YourDeploymentView,
  ),
};

function viewOf({ view, scene, stage }: Route): View {
  if (view === 'story' && scene === 'harm') return Opening;
  return view === 'story' && scene === 'scale' && !stage ? Inside : VIEWS[view];
}

export function App(): JSX.Element {
  const [compute, chooseCompute] = useComputeChoice();
  const [theme, toggleTheme] = useTheme();
  const [shown, report] = useState<OnShow>({});
  const navigation = useNavigation();
  const { view, present, embed } = navigation.route;
  usePresenting(present && ['story', 'defences', 'model'].includes(view));
  useRootClass('embedded', embed && ['story', 'model', 'sandbox'].includes(view));
  const View = viewOf(navigation.route);
  return (
    <ComputeContext.Provider value={compute}>
      <ThemeContext.Provider value={theme}>
        <GlossaryProvider>
          <Header navigation={navigation} shown={shown} toggleTheme={toggleTheme} chooseCompute={chooseCompute} />
          {navigation.linkProblem && (
            <p class="notice bad link-problem" role="alert">
              {navigation.linkProblem}
              <button type="button" onClick={() => navigation.go({})}>
                Start at the beginning
              </button>
            </p>
          )}
          <ReportOnShow.Provider value={report}>
            <View navigation={navigation} />
          </ReportOnShow.Provider>
        </GlossaryProvider>
      </ThemeContext.Provider>
    </ComputeContext.Provider>
  );
}
