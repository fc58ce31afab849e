// What the user has given the replay, and what each change makes them start afresh.
import { count } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { USUAL_PAGE_TOKENS } from '../../../scenario/limits';
import { type ReplayFleet, type Sizes, sizesAtRisk } from '../../../tools/replay/fleet';
import type { Choices } from '../../../tools/replay/read/choices';
import type { ReplayOrder } from '../../worker/replay';
import { EXAMPLE_SIZES, exampleTrace } from './example-trace';

export const SIZE_LABELS: Record<keyof Sizes, string> = {
  contextTokens: 'Context',
  prefillPoolTokens: 'Prefill pool',
  decodePoolTokens: 'Decode pool',
  pageTokens: 'Page',
};
export const SIZES = Object.keys(SIZE_LABELS) as (keyof Sizes)[];
type TypedSizes = Record<keyof Sizes, string>;

export interface Setup {
  files: File[];
  /** They are about these files, and go when the files do. */
  choices: Choices;
  /** Once there are any, they stand in for the fleet. */
  typed?: TypedSizes;
  /** Only while the example is open, so that its sizes and the user's never meet. */
  example?: TypedSizes;
}

export const NO_SETUP: Setup = { files: [], choices: {} };

export function withExample({ typed }: Setup): Setup {
  return { files: [exampleTrace()], choices: {}, typed, example: EXAMPLE_SIZES };
}

export function withFiles({ typed }: Setup, files: File[]): Setup {
  return { files, choices: {}, typed };
}

/** A column that a new file lacks is refused aloud. A unit that it lacks would not be, so that is asked again. */
export function withMoreFiles(setup: Setup, more: File[]): Setup {
  if (setup.example) return withFiles(setup, more);
  const isNew = (file: File): boolean => !more.some(({ name, size }) => name === file.name && size === file.size);
  const { columns, rate } = setup.choices;
  return { ...setup, files: [...setup.files.filter(isNew), ...more], choices: { columns, rate } };
}

export function withoutFile(setup: Setup, file: File): Setup {
  const files = setup.files.filter((other) => other !== file);
  return files.length === 0 ? withFiles(setup, []) : { ...setup, files };
}

export function withSizes(setup: Setup, sizes: TypedSizes): Setup {
  return setup.example ? { ...setup, example: sizes } : { ...setup, typed: sizes };
}

export function sizesShown({ example, typed }: Setup, fleet: ReplayFleet | null): TypedSizes {
  const known: Partial<Sizes> = fleet ? sizesAtRisk(fleet) : { pageTokens: USUAL_PAGE_TOKENS };
  const texts = SIZES.map((size) => [size, known[size] ? count(known[size]) : '']);
  return example ?? typed ?? Object.fromEntries(texts);
}

export function deploymentIn(setup: Setup, fleet: ReplayFleet | null): ReplayOrder['on'] {
  if (fleet && !setup.example && !setup.typed) return { fleet };
  const texts = sizesShown(setup, fleet);
  return {
    sizes: Object.fromEntries(SIZES.map((size) => [size, parseWhole(texts[size]) ?? (texts[size] || undefined)])),
  };
}
