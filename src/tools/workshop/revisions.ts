// A challenge's revision covers what decides whether an answer passes. Its wording can change without costing progress.
import standard from '../../../public/workshop/standard.json';
import { checkAgainst } from '../../scenario/fields';
import { hashOf } from './class-code';
import type { ChallengeSet } from './entries';
import { type Challenge, type Pack, packSchema } from './schema';
import { namesIn } from './template';

const WORDING = [
  'label',
  'start',
  'lines',
  'try',
  'otherwise',
  'ifCutShort',
  'tooFew',
  'tooMany',
  'title',
  'description',
];

/** The standard set as 1f470fb released it. Stored copies of that keep its progress, flags and codes. */
const RELEASED = [
  'dd4214c4',
  '9347f21d',
  'fedd5d16',
  'fd0dd638',
  'ee1911e0',
  '05f4ed4c',
  '1e58628a',
  '0ef8670f',
  'd4f76c14',
  '291a4352',
  'bdbcdf0d',
  '559bfea3',
];

/** Null gives the standard set. A copy of it counts as standard only while it judges as the original does. */
export function readChallengeSet(file: unknown): ChallengeSet {
  const original = checkAgainst(packSchema, standard);
  if (file === null) return { pack: original, revisions: null, standardIds: original.challenges.map(({ id }) => id) };
  const pack = checkAgainst(packSchema, file);
  const revisions = revisionsOf(pack);
  const standards = pack.id === original.id ? [revisionsOf(original), RELEASED] : [];
  const isStandard = (index: number): boolean => standards.flat().includes(revisions[index] ?? '');
  return {
    pack,
    revisions: standards.map(String).includes(String(revisions)) ? null : revisions,
    standardIds: pack.challenges.filter((_, index) => isStandard(index)).map(({ id }) => id),
  };
}

function revisionsOf({ challenges, variables }: Pack): string[] {
  return challenges.map((challenge) => hashOf(inKeyOrder(rulesOf(challenge, variables)) as unknown[]).slice(0, 8));
}

function rulesOf({ id, inputs, runs, checks }: Challenge, variables: Pack['variables']): unknown[] {
  const rules = [inputs, runs, checks].map((parts) => parts.map(withoutWording));
  const used = new Set(namesIn(rules));
  // A set visits what is added while it is walked, so this follows variables that use others.
  for (const name of used)
    if (Object.hasOwn(variables, name)) for (const inner of namesIn(variables[name])) used.add(inner);
  return [id, rules, Object.fromEntries(Object.entries(variables).filter(([name]) => used.has(name)))];
}

function withoutWording(part: unknown): unknown {
  if (typeof part !== 'object' || part === null) return part;
  return Object.fromEntries(Object.entries(part).filter(([field]) => !WORDING.includes(field)));
}

/** An editor that sorts a file's fields has not revised it. */
function inKeyOrder(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inKeyOrder);
  if (typeof value !== 'object' || value === null) return value;
  return Object.entries(value)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([field, inner]) => ({ [field]: inKeyOrder(inner) }));
}
