import { expect, test } from 'vitest';
import { attemptKey, flagOf } from '../../src/tools/workshop/attempts';
import { judge } from '../../src/tools/workshop/judge';
import { openWorkshop } from '../../src/tools/workshop/pack';
import { readProgress } from '../../src/tools/workshop/progress';
import { classResults } from '../../src/tools/workshop/results';
import acme from '../cases/workshop/fails-for-one-class.json';
import { released } from './fixtures';

const oldSet = released('a558590/challenges.json');

/** The numbers of the challenges that a pasted name and completion code stand for. */
function solvedIn(workshop, pasted) {
  const [learner] = classResults(workshop, [{ name: 'Pasted', bytes: Buffer.from(pasted) }]).learners;
  return learner.solved.flatMap((done, index) => (done ? [index + 1] : []));
}

test.each(released('a558590/completion-codes.json'))(
  'the code of $name still reads back',
  ({ pack, classCode, name, solved, code }) => {
    for (const file of pack === 'standard' ? [null, oldSet] : [acme]) {
      for (const spelling of [name, name.replace('’', "'"), name.replace("'", '’')]) {
        expect(solvedIn(openWorkshop(file, classCode), `${spelling}, ${code}`)).toEqual(solved);
      }
    }
  },
);

test.each([
  ['built in', null],
  ['loaded as a file', oldSet],
])('all eight challenges stay solved, and keep their numbers, where the old set was %s', (_how, pack) => {
  const solved = oldSet.challenges.map(({ id }) => [`standard/maple7/${id}`, { inputs: {}, hints: 0, solved: true }]);
  const { attempts } = readProgress({
    ...released('a558590/progress.json'),
    pack,
    attempts: Object.fromEntries(solved),
  });
  const workshop = openWorkshop(pack, 'maple 7');
  const stillSolved = workshop.pack.challenges
    .slice(0, 8)
    .filter((each) => attempts[attemptKey(workshop, each)]?.solved);
  expect(stillSolved.map(({ id }) => id)).toEqual(oldSet.challenges.map(({ id }) => id));
});

test('the old challenge 7 is judged as it was, in a file that has it', { tags: ['slow'] }, async () => {
  const { pack, variables } = openWorkshop(oldSet, 'maple 7');
  const refusalOf = async (chosen) => (await judge(pack.challenges[6], variables, { chosen })).refusal;
  expect(await refusalOf(['canary-raise', 'deferred', 'at-admission', 'pool'])).toBeNull();
  expect(await refusalOf(['canary-raise', 'deferred', 'checksum'])).toContain('more bytes');
});

test.each([
  ['Team One, KV-401-87E0FC', null, [1, 11]],
  ['Team One, KV-401-87E0FC', 'challenges.json', [1, 11]],
  ['Team One, KV-1-352058-RE563', 'own-challenges.json', [1]],
])('%s, from 1f470fb, still reads back where the challenge file is %s', (pasted, file, solved) => {
  expect(solvedIn(openWorkshop(file && released(`1f470fb/${file}`), 'maple 7'), pasted)).toEqual(solved);
});

test('a scoreboard made by 1f470fb accepts the flags of the built-in challenges', () => {
  const workshop = openWorkshop(null, 'maple 7');
  const flags = workshop.pack.challenges.slice(0, 12).map((challenge) => flagOf(workshop, challenge));
  expect(flags).toEqual(released('1f470fb/flags.json'));
});
