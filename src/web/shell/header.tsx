import './header.css';
import type { JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { ComputeChoice } from '../worker/recording';
import { ComputePicker, describeCompute } from './compute';
import { Dialog } from './dialog';
import { FactList } from './facts';
import { Glossary } from './glossary';
import { useKeys } from './hooks/use-keys';
import { lazyView } from './lazy';
import type { OnShow } from './on-show';
import { OpenCode } from './open-code';
import { PlaceLink } from './place-link';
import { FRESH_STAGE, type Navigation, type Route } from './route/route';
import { Share } from './share';
import { TakeAway } from './take-away';
import { ThemeContext } from './theme';

const VIEW_NAMES: [Route['view'], string][] = [
  ['story', 'Story'],
  ['model', 'Real model'],
  ['fix', 'Fix it'],
  ['sandbox', 'Sandbox'],
  ['defences', 'Defences'],
  ['workshop', 'Workshop'],
  ['customers', 'For customers'],
  ['deployment', 'Your deployment'],
];

const Measure = lazyView('measuring', async () => (await import('./measure')).Measure, 'div');

interface HeaderProps {
  navigation: Navigation;
  shown: OnShow;
  toggleTheme(): void;
  chooseCompute(choice: ComputeChoice): void;
}

export function Header({ navigation, shown, toggleTheme, chooseCompute }: HeaderProps): JSX.Element {
  const { route, visit, go } = navigation;
  const theme = useContext(ThemeContext);
  const [open, setOpen] = useState<'Share' | 'Help' | 'Settings' | 'Measure' | null>(null);
  /** The visit in which a narrow screen's menu was opened, so that going anywhere closes it. */
  const [menuIn, setMenuIn] = useState<number | null>(null);
  const close = (): void => setOpen(null);
  useKeys({ '?': () => setOpen('Help') });
  const computed = describeCompute(shown);
  const shared = { ...route, ...shown.sharing?.route };
  return (
    <header class="top">
      <PlaceLink class="brand" navigation={navigation} to={{ view: 'story', scene: 'harm' }}>
        KV Leak Lab
      </PlaceLink>
      <nav aria-label="Views" class={menuIn === visit ? 'open' : undefined}>
        {VIEW_NAMES.map(([view, name]) => (
          <PlaceLink
            key={view}
            navigation={navigation}
            to={{ view, challenge: null, table: 'families' }}
            isCurrent={view === (route.view === 'trainer' ? 'workshop' : route.view)}
          >
            {name}
          </PlaceLink>
        ))}
      </nav>
      <span class="backend" title={computed}>
        {computed}
      </span>
      <div class="tools">
        {route.view === 'story' && (
          <button type="button" class="plain wide-only" onClick={() => go({ ...FRESH_STAGE, present: true })}>
            Present
          </button>
        )}
        {(['Help', 'Settings', 'Share'] as const).map((name) => (
          <button key={name} type="button" class="plain" onClick={() => setOpen(name)}>
            {name}
          </button>
        ))}
        <button
          type="button"
          class="plain menu-button"
          aria-expanded={menuIn === visit}
          onClick={() => setMenuIn(menuIn === visit ? null : visit)}
        >
          Menu
        </button>
      </div>
      {open === 'Share' && (
        <Dialog title="Share this picture" onClose={close}>
          <Share route={shared} caveat={shown.sharing?.caveat} />
          <TakeAway route={shared} />
          <OpenCode
            onOpen={(theirs) => {
              close();
              navigation.open(theirs);
            }}
          />
        </Dialog>
      )}
      {(open === 'Settings' || open === 'Measure') && (
        <Dialog title="Settings" onClose={close}>
          <p>
            <button type="button" onClick={toggleTheme}>
              Switch to the {theme === 'dark' ? 'light' : 'dark'} theme
            </button>
          </p>
          <ComputePicker onChoose={chooseCompute} />
          <p class="quiet">
            Auto takes WebGPU if it answers promptly. The GPU and the CPU give the same tokens.{' '}
            {computed && <b>{computed}.</b>}
          </p>
          <p>
            <button type="button" onClick={() => setOpen('Measure')}>
              Measure this machine
            </button>
          </p>
        </Dialog>
      )}
      {open === 'Measure' && (
        <Dialog title="Measure this machine" onClose={() => setOpen('Settings')}>
          <Measure />
        </Dialog>
      )}
      {open === 'Help' && (
        <Dialog title="Help" onClose={close}>
          <Help />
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
  [['Ctrl+Z', 'Ctrl+Y'], 'Undo and redo in the sandbox'],
  [['Ctrl+Enter'], 'Run your code in Fix it'],
  [['?'], 'This help'],
];

function Help(): JSX.Element {
  return (
    <>
      <p>
        On the full stage, click any page, any token of a reply, or the name of who asked, to inspect it. Pause, and
        click anything in flight to change what happens to it.
      </p>
      <FactList rows={SHORTCUTS.map(([keys, action]) => [keys.map((key) => <kbd key={key}>{key}</kbd>), action])} />
      <h3>Glossary</h3>
      <Glossary />
    </>
  );
}
