import './header.css';
import type { ComponentChildren, JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { RunResult } from '../../audit/results';
import { capitalise } from '../../base/format';
import { describeBackend } from '../../text/lanes';
import type { ComputeChoice } from '../worker/recording';
import { ComputeContext, ComputePicker } from './compute';
import { Dialog } from './dialog';
import { FactList } from './facts';
import { Glossary } from './glossary';
import { useKeys } from './hooks/use-keys';
import { OpenCode } from './open-code';
import { toFragment } from './route/fragment';
import { FRESH_STAGE, type Navigation, type Route, VIEWS } from './route/route';
import { Share } from './share';
import { TakeAway } from './take-away';
import type { Theme } from './theme';

const VIEW_NAMES: Partial<Record<Route['view'], ComponentChildren>> = {
  model: 'Real model',
  // On a phone, the whole name would take the row past the edge.
  deployment: (
    <>
      <span class="wide-only">Your </span>deployment
    </>
  ),
};

interface HeaderProps {
  navigation: Navigation;
  /** The run on show, and whether the scenario asked for can run at all. */
  result: RunResult | undefined;
  runs: boolean;
  theme: Theme;
  toggleTheme(): void;
  chooseCompute(choice: ComputeChoice): void;
}

export function Header({ navigation, result, runs, theme, toggleTheme, chooseCompute }: HeaderProps): JSX.Element {
  const { route, go } = navigation;
  const compute = useContext(ComputeContext);
  const [open, setOpen] = useState<'share' | 'help' | null>(null);
  const close = (): void => setOpen(null);
  useKeys({ '?': () => setOpen('help') });
  return (
    <header class="top">
      <b class="brand">KV Leak Lab</b>
      <nav aria-label="Views">
        {VIEWS.filter((view) => view !== 'trainer').map((view) => (
          <a
            key={view}
            href={toFragment({ ...route, ...FRESH_STAGE, view, scenario: 'leak', challenge: null }, false)}
            aria-current={view === (route.view === 'trainer' ? 'workshop' : route.view) ? 'page' : undefined}
            onClick={(event) => {
              if (event.ctrlKey || event.metaKey) return;
              event.preventDefault();
              go({ ...FRESH_STAGE, view, challenge: null, present: false });
            }}
          >
            {VIEW_NAMES[view] ?? capitalise(view)}
          </a>
        ))}
      </nav>
      <ComputePicker result={result} choice={compute} onChoose={chooseCompute} />
      <div class="tools">
        <button
          type="button"
          class="plain"
          onClick={toggleTheme}
          aria-label={`Switch to the ${theme === 'dark' ? 'light' : 'dark'} theme`}
        >
          {theme === 'dark' ? 'Light' : 'Dark'}
        </button>
        {route.view === 'story' && (
          <button type="button" class="plain wide-only" onClick={() => go({ ...FRESH_STAGE, present: true })}>
            Present
          </button>
        )}
        <button type="button" class="plain" onClick={() => setOpen('help')}>
          Help
        </button>
        <button type="button" class="plain" onClick={() => setOpen('share')}>
          Share
        </button>
      </div>
      {open === 'share' && (
        <Dialog title="Share this picture" onClose={close}>
          <Share route={route} runs={runs} />
          <TakeAway route={route} />
          <OpenCode
            onOpen={(shared) => {
              close();
              navigation.open(shared);
            }}
          />
        </Dialog>
      )}
      {open === 'help' && (
        <Dialog title="Help" onClose={close}>
          <Help backend={result ? describeBackend(result) : null} />
        </Dialog>
      )}
    </header>
  );
}

const SHORTCUTS: [keys: string[], action: string][] = [
  [['←', '→'], 'Back and next in the story'],
  [['k', 'Space'], 'Play or pause'],
  [[',', '.'], 'One step back or forward'],
  [['Home', 'End'], 'The first or last step'],
  [['d'], 'Jump to where the lanes first differ'],
  [['r'], 'Inspect the request on show'],
  [['Tab', 'Arrows', 'Enter'], 'Reach a pool or a reply, move in it, inspect a page or a token'],
  [['+', '−'], 'Zoom a map'],
  [['Esc'], 'Close the inspector, or stop following a chosen request'],
  [['?'], 'This help'],
];

function Help({ backend }: { backend: string | null }): JSX.Element {
  return (
    <>
      <p>
        Click any page, any token of a reply, or the name of who asked, to inspect it. Pause, and click anything in
        flight to change what happens to it.
      </p>
      <FactList rows={SHORTCUTS.map(([keys, action]) => [keys.map((key) => <kbd key={key}>{key}</kbd>), action])} />
      <h3>Glossary</h3>
      <Glossary />
      {backend && <p class="quiet">This run was computed on {backend}. The GPU and the CPU give the same tokens.</p>}
    </>
  );
}
