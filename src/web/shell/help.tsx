import type { JSX } from 'preact';
import { FactList } from './facts';

const SHORTCUTS: [keys: string[], action: string][] = [
  [['←', '→'], 'Back and next in the story'],
  [['k', 'Space'], 'Play or pause'],
  [[',', '.'], 'One step back or forward'],
  [['Home', 'End'], 'The first or last step'],
  [['d'], 'Jump to where the lanes first differ'],
  [['r'], 'Inspect the request on show'],
  [['Tab', 'Arrows', 'Enter'], 'Reach a pool or a reply, move in it, inspect a page or a token'],
  [['+', '−'], 'Zoom a map'],
  [['Esc'], 'Close the inspector'],
  [['?'], 'This help'],
];

const TERMS = [
  ['Token', 'A piece of text, about a word long. ▸ is the token that starts every prompt.'],
  ['KV cache', 'The keys and values that a model keeps for each token that it has read.'],
  [
    'Slot, page, pool',
    'A slot holds one token’s key and value. Slots come in pages, and a worker’s pages are its pool.',
  ],
  ['Prefill, decode', 'The worker that reads a prompt, and the worker that writes the reply.'],
  ['Router', 'Takes each request, gives it to both workers, and sends the answer back.'],
  ['Tenant', 'One customer of a shared service.'],
];

export function Help({ backend }: { backend: string | null }): JSX.Element {
  return (
    <>
      <p>Click any page, any token of a reply, or the name of who asked, to inspect it.</p>
      <FactList rows={SHORTCUTS.map(([keys, action]) => [keys.map((key) => <kbd key={key}>{key}</kbd>), action])} />
      <h3>Words</h3>
      <FactList rows={TERMS} />
      {backend && <p class="quiet">This run was computed on {backend}. The GPU and the CPU give the same tokens.</p>}
    </>
  );
}
