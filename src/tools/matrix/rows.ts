// What the matrix comes to. The page has these without the engine, which only its worker carries.
import type { Cost } from '../../audit/cost';
import { required } from '../../base/required';
import type { Verdict } from '../../protocol/verdicts';

export interface Cell {
  scenario: string;
  defence: string;
  /** Of the request that the failure would harm. */
  verdict: Verdict;
  /** A check failed, and the request was served all the same. */
  logged: boolean;
}

export interface MatrixRow {
  defence: string;
  cells: Cell[];
  /** With these defences, and of the same traffic without them. */
  cost: Cost;
  undefended: Cost;
}

export function cellOf({ cells }: MatrixRow, scenario: string): Cell {
  return required(
    cells.find((cell) => cell.scenario === scenario),
    'cell',
  );
}

/** For the cells whose verdict could mislead: the defence's key, the failures, and what to know. */
const NOTES: readonly [defence: string, scenarios: string[], note: string][] = [
  ['checksum', ['stale-entry', 'key-collision'], 'Both workers sum the same wrong pages.'],
  ['canary-log', ['leak'], 'Here and along this row it is logged, and served all the same.'],
  ['canary-raise', ['leak'], 'Here one request fails. In SGLang the whole server stops.'],
  ['tags-allocate', ['leak'], 'Decode rightly owns the stale pages. That tags miss this is inferred.'],
  ['tags-allocate', ['double-release'], 'In another order of events they miss it.'],
  ['tags-write', ['stale-entry', 'key-collision'], 'Tags are blind to cached pages.'],
  [
    'deferred',
    ['hold-runs-out', 'stranded-pages', 'false-drain'],
    'These three start with a hold. This row gives the second its timer.',
  ],
  ['bounded', ['late-write', 'false-drain'], 'With this timing only. It narrows the race.'],
  ['truncate', ['leak'], 'Decode still expects more. With other lengths it leaks.'],
  ['checksum', ['early-read', 'failed-load', 'late-store', 'late-load'], 'Both workers sum the same wrong pages.'],
  ['canary-raise', ['wrong-adapter', 'untagged-key'], 'A canary holds tokens, and these are the right ones.'],
  [
    'pool',
    ['host-salt', 'late-store', 'late-load'],
    'A larger pool only puts off the eviction. With more traffic these fail too.',
  ],
  ['salt', ['wrong-adapter', 'untagged-key', 'image-id'], 'Within one tenant the key is still wrong.'],
  ['zero', ['late-zeroing'], 'It is on already, and is what does the harm.'],
  ['salt', ['key-collision'], 'Other prompts still collide.'],
];

export function notesOn(defence: string): { scenarios: string[]; note: string }[] {
  return NOTES.filter(([key]) => key === defence).map(([, scenarios, note]) => ({ scenarios, note }));
}
