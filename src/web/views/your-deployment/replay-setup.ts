// What the user has given the replay, and what each change makes them start afresh.

import { count } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { seededRandom } from '../../../base/random';
import { USUAL_PAGE_TOKENS } from '../../../scenario/limits';
import { type ReplayFleet, type Sizes, sizesAtRisk } from '../../../tools/replay/fleet';
import type { Choices } from '../../../tools/replay/read/choices';
import type { ReplayOrder } from '../../worker/replay';

const EXAMPLE_SIZES = {
  contextTokens: '131,072',
  prefillPoolTokens: '85,120',
  decodePoolTokens: '400,000',
  pageTokens: '64',
};

/**
 * Invented traffic, for a visitor who has none to hand. It goes through the same reader as anyone's.
 * Mostly short prompts. Only the law firm ever sends a very long one.
 */
function exampleTrace(): File {
  const random = seededRandom(1, 0);
  const tenants = ['clinic', 'payments', 'law-firm', 'airline', 'retailer', 'insurer'];
  const rows = Array.from({ length: 900 }, (_, index) => {
    const tenant = tenants[random(tenants.length)];
    const long = tenant === 'law-firm' && random(14) === 0;
    return [
      2 * index + random(2),
      tenant,
      long ? 60_000 + random(65_000) : 500 + random(12_000),
      20 + random(300),
    ].join();
  });
  return new File([['time_s,tenant,prompt_tokens,output_tokens', ...rows].join('\n')], 'example-traffic.csv');
}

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
