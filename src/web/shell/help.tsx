import type { JSX } from 'preact';
import { FactList } from './facts';
import { Glossary } from './glossary';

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

export function Help({ backend }: { backend: string | null }): JSX.Element {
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
