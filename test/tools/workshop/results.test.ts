import { csvParse } from 'd3';
import { expect, test } from 'vitest';
import standard from '../../../public/workshop/standard.json';
import { attemptKey } from '../../../src/tools/workshop/attempts';
import { completionCode } from '../../../src/tools/workshop/completion-code';
import { openWorkshop } from '../../../src/tools/workshop/pack';
import { classResults } from '../../../src/tools/workshop/results';

const maple = openWorkshop(null, 'maple 7');
const shortened = openWorkshop({ ...standard, challenges: standard.challenges.slice(0, 3) }, 'maple 7');
const revised = openWorkshop(
  {
    ...standard,
    challenges: standard.challenges.map((each) => ({ ...each, checks: [...each.checks, each.checks[0]] })),
  },
  'maple 7',
);
const namedCodeOf = (name, workshop = maple) => completionCode(workshop, name, [true, false, true]);
/** As earlier releases issued them, with no name inside. */
const codeOf = (...given) => namedCodeOf(...given).replace(/-N.*/, '');
const COMMENT = 'It was good, and rather long. '.repeat(40);
const progressOf = (name, workshop = maple) =>
  JSON.stringify(
    {
      format: 'kv-leak-lab-progress',
      version: 1,
      name,
      classCode: workshop.classCode,
      byRevision: true,
      attempts: { [attemptKey(workshop, workshop.pack.challenges[1])]: { inputs: {}, hints: 2, solved: true } },
    },
    null,
    2,
  );
const read = (text, workshop = maple, name = 'Pasted') => classResults(workshop, [{ name, bytes: Buffer.from(text) }]);
const numbersOf = ({ solved }) => solved.flatMap((done, index) => (done ? [index + 1] : []));

test.each([
  ['Ada Lovell', (code) => `Ada Lovell, ${code}`],
  ['Ada Lovell', (code) => `${code.toLowerCase()}\tAda Lovell`],
  ['Ada Lovell', (code) => `- Ada Lovell – ${code.replaceAll('-', '–')}`],
  ['Ada Lovell', (code) => `"2026-03-01 10:02";"ada@example.com";"Ada Lovell";"${code}"`],
  ['Ada Lovell', (code) => `10:02 From Ada Lovell to Everyone:\r\n\t${code}`],
  ['Ada', (code) => `Hi, this is Ada. My code is ${code}.`],
  ['Lovell, Ada', (code) => `"Lovell, Ada",${code}`],
  ['Ada (table 3)', (code) => `7,Ada (table 3),${code}`],
  ['Ada Lovell', (code) => `First name,Last name,Code\nAda,Lovell,${code}`],
  ['Ada Lovell', (code) => `"Lovell";"Ada";${code.replaceAll('0', 'O')}`],
  ['Reece', (code) => `${code} Reece`],
  ['Nadia', (code) => `${code}-Nadia`],
  ['Ada Lovell', (code) => `Ada Lovell\n10:32 AM\nHere is mine\n${code}`],
  ['Ada Lovell', (code) => `Name,Comment,Code\r\nAda Lovell,"Good.\r\n\r\nA ""late"" write!",${code}`],
  ['Ada Lovell', (code) => `"${COMMENT}",Ada Lovell,"${COMMENT}",${code}`],
  ['李明', (code) => `李明，${code}`],
])('the code of %s is found however it is handed in: %#', (name, lineOf) => {
  const { learners, unread } = read(lineOf(codeOf(name)));
  expect([learners.map((learner) => [learner.name, numbersOf(learner)]), unread]).toEqual([[[name, [1, 3]]], []]);
});

test('a bad code is listed though a good one shares its line', () => {
  const { learners, unread } = read(`Ada Lovell\n${codeOf('Ada Lovell', shortened)} ${codeOf('Ada Lovell')}`);
  expect([learners.length, unread.map(({ place }) => place)]).toEqual([1, ['Pasted, line 2']]);
});

test.each([
  (code) => code,
  (code) => `my friend's, not mine: ${code.toLowerCase()}.`,
  (code) => `Ada Lovell, 李\n10:32\nHere is mine\n${code}`,
  (code) => `7,"${COMMENT}\n${COMMENT}",${code},ada@example.com`,
])('a code carries its own name: %#', (lineOf) => {
  for (const workshop of [maple, shortened]) {
    const { learners, unread } = read(lineOf(namedCodeOf('Ada Lovell, 李', workshop)), workshop);
    expect([learners.map((each) => [each.name, numbersOf(each)]), unread]).toEqual([[['Ada Lovell, 李', [1, 3]]], []]);
  }
});

test.each([
  [['कमल', 'कोमल'], 2],
  [['かき', 'かぎ'], 2],
  [['Hùng', 'Hưng'], 2],
  [['Hùng', 'Hưng', 'Hung'], 3],
  [['José', 'jose', 'Jose\u0301'], 1],
])('%j are %i learners', (names, learners) => {
  expect(read(names.map((name) => namedCodeOf(name)).join('\n')).learners).toHaveLength(learners);
});

test.each([
  ['O’Neil', "O'Neil"],
  ["O'Neil", 'o’neil'],
  ['Zoë', 'ZOE'],
])('%s is the same learner as %s', (typed, reported) => {
  expect(read(`${reported} ${codeOf(typed)}`).learners).toHaveLength(1);
});

test.each([
  ['a copied code', `Bob ${codeOf('Ada')}`, 'does not fit this name'],
  ['a raised score', `Ada ${codeOf('Ada').replace('KV-5', 'KV-FFF')}`, 'does not fit this name'],
  ['another class', `Ada ${codeOf('Ada', openWorkshop(null, 'oak 3'))}`, 'does not fit this name in this class'],
  ['an edited standard set', `Ada ${codeOf('Ada', shortened)}`, 'other challenges, or another revision'],
  ['that, with its end cut off', `Ada ${codeOf('Ada', shortened).slice(0, -6)}`, 'does not fit'],
  ['a named code of another class', namedCodeOf('Ada', openWorkshop(null, 'oak 3')), '"Ada" does not fit this class'],
  ['a code alone', codeOf('Ada'), 'has no name'],
  ['half a code', 'Ada KV-5-12', 'cut short'],
  ['a flag', 'Ada kvlab{0123}', 'one challenge’s flag'],
  ['a name alone', 'Ada', 'No completion code'],
  ['progress of another class', progressOf('Ada', openWorkshop(null, 'oak 3')), 'class code "oak3"'],
  ['progress on an edited set', progressOf('Ada', revised), 'other challenges'],
  ['a challenge file', JSON.stringify(standard), 'This is a challenge file'],
  ['broken JSON', '{"format": ', 'ends early'],
])('%s is not counted, and says where and why', (_what, text, reason) => {
  const { learners, unread } = read(`Eve ${codeOf('Eve')}\n\n${text}\nMax ${codeOf('Max')}`);
  expect(learners.map(({ name }) => name)).toEqual(['Eve', 'Max']);
  expect(unread).toMatchObject([{ place: 'Pasted, line 3', reason: expect.stringContaining(reason) }]);
});

test.each([
  ['', 'is empty'],
  ['PK\u0003\u0004', 'a workbook'],
  ['x\n'.repeat(2_001), 'over 2,000 lines'],
])('a file that cannot be read is named: %#', (text, reason) => {
  expect(read(text, maple, 'codes.txt').unread).toMatchObject([
    { place: 'codes.txt', reason: expect.stringContaining(reason) },
  ]);
});

test('a code of the standard set is not taken in silence for an edited copy', () => {
  const { learners } = read(`Ada ${codeOf('Ada')}\nBob ${codeOf('Bob', shortened)}`, shortened);
  expect(learners.map(({ notes }) => notes.join())).toEqual([expect.stringContaining('standard set'), '']);
});

test('with another file loaded, a code of the standard set is not blamed on its name', () => {
  const { unread } = read(`Ada ${codeOf('Ada')}`, openWorkshop({ ...standard, id: 'mine' }, 'maple 7'));
  expect(unread[0].reason).toContain('is for the standard challenges');
});

test('hand-ins under one name are joined, those with no name are not, and the CSV starts no formula', () => {
  const { learners, csv } = read(
    [`@ada ${codeOf('@ada')}`, ...['@Ada', '', ''].map((name) => progressOf(name))].join('\n'),
  );
  expect(learners.map(numbersOf)).toEqual([[2], [2], [1, 2, 3]]);
  expect(csvParse(csv.slice(1)).at(-1)).toMatchObject({
    name: "'@ada",
    solved: '3',
    core_solved: '2',
    hints: '2',
    from: 'Pasted, line 1; Pasted, line 2',
    notes: '2 hand-ins under this name were joined.',
    '3_green-test': '1',
    '4_marker-test': '0',
  });
});
