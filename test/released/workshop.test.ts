import { expect, test } from 'vitest';
import { attemptKey } from '../../src/tools/workshop/attempts';
import { judge } from '../../src/tools/workshop/judge';
import { openWorkshop } from '../../src/tools/workshop/pack';
import { readProgress } from '../../src/tools/workshop/progress';
import { classResults } from '../../src/tools/workshop/results/table';
import acme from '../cases/workshop/fails-for-one-class.json';
import { released } from './fixtures';

const oldSet = released('challenges.json');

test.each(released('completion-codes.json'))(
  'the code of $name still reads back',
  ({ pack, classCode, name, solved, code }) => {
    for (const file of pack === 'standard' ? [null, oldSet] : [acme]) {
      for (const spelling of [name, name.replace('’', "'"), name.replace("'", '’')]) {
        const bytes = Buffer.from(`${spelling}, ${code}`);
        const [learner] = classResults(openWorkshop(file, classCode), [{ name: 'Pasted', bytes }]).learners;
        expect(learner.solved.flatMap((done, index) => (done ? [index + 1] : []))).toEqual(solved);
      }
    }
  },
);

test.each([
  ['built in', null],
  ['loaded as a file', oldSet],
])('all eight challenges stay solved, and keep their numbers, where the old set was %s', (_how, pack) => {
  const solved = oldSet.challenges.map(({ id }) => [`standard/maple7/${id}`, { inputs: {}, hints: 0, solved: true }]);
  const { attempts } = readProgress({ ...released('progress.json'), pack, attempts: Object.fromEntries(solved) });
  const workshop = openWorkshop(pack, 'maple 7');
  const stillSolved = workshop.pack.challenges
    .slice(0, 8)
    .filter((each) => attempts[attemptKey(workshop, each)]?.solved);
  expect(stillSolved.map(({ id }) => id)).toEqual(oldSet.challenges.map(({ id }) => id));
});

test('the old challenge 7 is judged as it was, in a file that has it', async () => {
  const { pack, variables } = openWorkshop(oldSet, 'maple 7');
  const refusalOf = async (chosen) => (await judge(pack.challenges[6], variables, { chosen })).refusal;
  expect(await refusalOf(['canary-raise', 'deferred', 'at-admission', 'pool'])).toBeNull();
  expect(await refusalOf(['canary-raise', 'deferred', 'checksum'])).toContain('more bytes');
});
