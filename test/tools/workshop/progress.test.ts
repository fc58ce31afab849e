import { expect, test } from 'vitest';
import standard from '../../../public/workshop/standard.json';
import starter from '../../../public/workshop/starter.json';
import { attemptKey, claimedBy, flagOf } from '../../../src/tools/workshop/attempts';
import { openWorkshop } from '../../../src/tools/workshop/pack';
import { readProgress } from '../../../src/tools/workshop/progress';
import { withoutKey } from '../../../src/tools/workshop/without-key';

const edited = (file, edit) => {
  const copy = structuredClone(file);
  edit(copy.challenges[0], copy);
  return copy;
};
const firstKey = (file) => {
  const workshop = openWorkshop(file, 'maple 7');
  return attemptKey(workshop, workshop.pack.challenges[0]);
};
const SOLVED = { inputs: {}, hints: 0, solved: true };
const oldProgress = (pack, key) => ({
  format: 'kv-leak-lab-progress',
  version: 1,
  name: 'Ada',
  classCode: 'maple 7',
  pack,
  attempts: { [key]: SOLVED },
});
const harder = (challenge) => Object.assign(challenge.inputs[0], { max: 199 });

test('stored progress depends on how a revision is worked out, so that must not change', () => {
  expect(firstKey(starter)).toMatchInlineSnapshot(`"my-class/maple7/read-the-key@e7983d8e"`);
});

test.each([
  ['its wording', (challenge) => Object.assign(challenge, { title: 'New', goal: 'New', hints: [] })],
  ['a refusal', (challenge) => Object.assign(challenge.checks[0], { otherwise: 'No' })],
  ['the order of its fields', ({ runs }) => runs.push(Object.fromEntries(Object.entries(runs.pop()).reverse()))],
  ['a variable that it does not use', (_, file) => Object.assign(file.variables, { other: { kind: 'code' } })],
  ['another challenge', (challenge, file) => file.challenges.push({ ...challenge, id: 'second' })],
])('a challenge stays solved after a change to %s', (_what, edit) => {
  expect(firstKey(edited(starter, edit))).toBe(firstKey(starter));
});

test.each([
  ['an input', harder],
  ['a run', ({ runs }) => Object.assign(runs[0].lanes[0], { rejection: 'at-admission' })],
  ['a check', ({ checks }) => checks.pop()],
  ['a variable that it uses', (_, file) => Object.assign(file.variables.pool, { max: 88 })],
])('a challenge is a new one after a change to %s', (_what, edit) => {
  expect(firstKey(edited(starter, edit))).not.toBe(firstKey(starter));
});

test('a copy of the standard set is the standard set until it judges differently', () => {
  const forLearners = JSON.parse(JSON.stringify(withoutKey(openWorkshop(null, '').pack, { hints: false })));
  expect(firstKey(forLearners)).toBe('standard/maple7/leak-a-flag');
  // The first challenge reaches `pool` only through other variables.
  const larger = (max) => edited(standard, (_, file) => Object.assign(file.variables.pool, { max }));
  expect(new Set([null, larger(168), larger(176)].map(firstKey)).size).toBe(3);
});

test('the challenges that an edit of the standard set leaves alone keep their flags, and so their progress', () => {
  const flagsOf = (file) => {
    const workshop = openWorkshop(file, 'maple 7');
    return workshop.pack.challenges.map((challenge) => flagOf(workshop, challenge));
  };
  const trimmed = flagsOf(edited(standard, (first, file) => harder(first) && file.challenges.splice(2, 1)));
  expect(trimmed.map((flag) => flagsOf(null).indexOf(flag))).toEqual([
    -1,
    1,
    ...[...standard.challenges.keys()].slice(3),
  ]);
});

test('every challenge of every class has a flag of its own', () => {
  const flags = ['maple 7', 'Maple-7', 'maple 8'].flatMap((code) => {
    const workshop = openWorkshop(null, code);
    return workshop.pack.challenges.map((challenge) => flagOf(workshop, challenge));
  });
  expect(new Set(flags).size).toBe(2 * standard.challenges.length);
  expect(flags[0]).toMatchInlineSnapshot(`"kvlab{1d0fafb842f655ef}"`);
});

test('the first release’s progress stays solved on the file that it holds, and not on a later revision', () => {
  const { attempts } = readProgress(oldProgress(starter, 'my-class/maple7/read-the-key'));
  expect(claimedBy(openWorkshop(edited(starter, harder), ''), attempts)).toEqual({ [firstKey(starter)]: SOLVED });
});

test('its work on a file that it no longer holds goes to that file when it is loaded again', () => {
  const { attempts } = readProgress(oldProgress(null, 'my-class/maple7/read-the-key'));
  expect(claimedBy(openWorkshop(starter, ''), attempts)).toEqual({ [firstKey(starter)]: SOLVED });
});

test('its work on an edited standard set counts for both, and later work on the standard set does not', () => {
  const copy = edited(standard, harder);
  const old = oldProgress(copy, firstKey(null));
  expect(Object.keys(readProgress(old).attempts)).toEqual([firstKey(null), firstKey(copy)]);
  const { attempts } = readProgress({ ...old, byRevision: true });
  expect(Object.keys(claimedBy(openWorkshop(copy, ''), attempts))).toEqual([firstKey(null)]);
});

test.each([[{ version: 7 }], ['nonsense'], [{ ...starter, challenges: [] }]])(
  'progress opens whatever is wrong with the challenge file in it: %#',
  (pack) => {
    expect(readProgress(oldProgress(pack, firstKey(null))).attempts).toEqual({ [firstKey(null)]: SOLVED });
  },
);
