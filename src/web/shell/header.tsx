import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { capitalise } from '../../run/narration';
import { describeBackend } from '../../run/results';
import { useKeys } from '../hooks/use-keys';
import type { Run } from '../hooks/use-run';
import { toFragment } from '../route/fragment';
import { FRESH_STAGE, type Navigation, VIEWS } from '../route/route';
import { Dialog } from './dialog';
import { Help } from './help';
import { OpenCode } from './open-code';
import { Share } from './share';
import type { Theme } from './theme';

interface HeaderProps {
  navigation: Navigation;
  run: Run;
  theme: Theme;
  toggleTheme(): void;
}

export function Header({ navigation, run, theme, toggleTheme }: HeaderProps): JSX.Element {
  const { route, go } = navigation;
  const result = run.playback?.recording.result;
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
            {view === 'deployment' ? 'Your deployment' : capitalise(view)}
          </a>
        ))}
      </nav>
      <span class="backend" title={result && describeBackend(result)}>
        {result && (result.backend === 'webgpu' ? 'Running on WebGPU' : `Running on the CPU: ${result.backendDetail}`)}
      </span>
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
          <Share route={route} runs={run.problems.length === 0} />
          <OpenCode
            onOpen={(shared) => {
              close();
              go(shared);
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
