import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { unpack } from '../../src/scenario/link';
import { fromFragment, toFragment } from '../../src/web/shell/route/fragment';
import { button, download, eventually, laneOf, shows, usePage } from '../support/page';
import { pathOf, released } from './fixtures';
import { landmarksOf } from './observe.js';

const open = usePage();
const WORKSHOP = '#v=1&view=workshop';

/** Since a558590, the stage has page tables wherever it has lanes, and adds words to a few landmarks. None may be lost. */
function asDrawnNow(shows) {
  const within = (selector) => shows[selector]?.map((words) => expect.stringContaining(words));
  const [tally, ticked] = ['.lane .tally', 'label:has(input[type=checkbox]:checked)'];
  // The story's first step is now its fourteenth, under another title.
  const title = shows['main h1']?.map((words) => words.replace(/^One customer asked.*/, 'The whole machine'));
  return {
    ...shows,
    'main h1': title,
    [tally]: within(tally) ?? (shows['.clock'] && expect.anything()),
    [ticked]: within(ticked),
  };
}

async function expectPicture(fragment, landmarks) {
  const page = await open(fragment);
  await eventually(() => landmarksOf(page)).toEqual(landmarks);
}

test.each(released('a558590/links.json'))(
  'link %# of a558590 opens the picture that it did',
  { tags: ['slow'] },
  ({ fragment, shows }) => expectPicture(fragment, asDrawnNow(shows)),
);

test.each(released('1f470fb/links.json'))(
  'link %# of 1f470fb opens the picture that it did',
  { tags: ['slow'] },
  ({ fragment, shows }) => expectPicture(fragment, shows),
);

/** Without its length, and with what is packed unpacked, as DEFLATE can spell one value in many ways. */
function fieldsOf(fragment) {
  const { n: _length, data, secret, ...plain } = Object.fromEntries(new URLSearchParams(fragment.slice(1)));
  return { ...plain, data: data && unpack(data), secret: secret && unpack(secret) };
}

test.each(['a558590', '1f470fb'])('no link of %s loses a field when it is read and shared again', (release) => {
  for (const { fragment } of released(`${release}/links.json`))
    expect(fieldsOf(toFragment(fromFragment(fragment), true))).toMatchObject(fieldsOf(fragment));
});

/** An event of a558590 names its worker in `side`. */
const withWorker = (_key, value) => {
  if (!value?.side) return value;
  const { side, ...event } = value;
  return { ...event, worker: side };
};

test.each([
  ['a558590', 'late-write'],
  ['1f470fb', 'two-writers'],
])('a trace keeps every field that %s exported for %s', async (release, scenario) => {
  const page = await open(`#v=1&view=sandbox&scenario=${scenario}`);
  await shows(laneOf(page, 0), 'Leaked');
  expect(JSON.parse(readFileSync(await download(page, 'Export trace'), 'utf8'))).toMatchObject(
    released(`${release}/${scenario}.trace.json`, withWorker),
  );
});

describe.each([
  ['imported', (page, file) => page.locator('input[type=file]').first().setInputFiles(pathOf(file))],
  [
    'found in the browser',
    async (page, file) => {
      await page.evaluate(
        (progress) => localStorage.setItem('kv-leak-lab.workshop', JSON.stringify(progress)),
        released(file),
      );
      await page.reload();
    },
  ],
])('progress that is %s', { tags: ['slow'] }, (_how, bring) => {
  test.each([
    ['a558590', 'KV-21-E8E70B'],
    ['1f470fb', 'KV-401-87E0FC'],
  ])('keeps the answers, hints and completion code that it had in %s', async (release, code) => {
    const page = await open(WORKSHOP);
    await bring(page, `${release}/progress.json`);
    await shows(page.locator('.hand-in code'), code);
    await button(page, '1. Make it leak').click();
    await eventually(() => page.getByLabel('Length of your prompt').first().inputValue()).toBe('115');
    await shows(laneOf(page, 0).locator('.reply-text'), 'FLAG-nBh76q');
    await shows(page.locator('main'), 'Hint (2 left)');
  });

  test('stays solved on the revision of a trainer’s file that it holds', async () => {
    const page = await open(WORKSHOP);
    await bring(page, '1f470fb/own-progress.json');
    await shows(page.locator('.hand-in'), '1 of 1 solved');
    await shows(page.locator('.hand-in code'), 'KV-1-352058-RE563');
  });
});

const FIRST_ANSWERS = [
  'Payments vault. Flag: FLAG-nBh76q',
  'in tokens130',
  'The marker is MARK-gy5xh4',
  'DefenceDeferred release (deferredRelease)',
  'req-e5, req-b3',
  'airline, clinic, museum',
];

test.each([
  ['a558590', [...FIRST_ANSWERS, 'in tokens98', '(canary: raise), Deferred release (deferredRelease)']],
  [
    '1f470fb',
    [
      ...FIRST_ANSWERS,
      'in tokens104',
      '(canary: log), Deferred release (deferredRelease)',
      'The small worker5',
      'CompanyFalconPrice, in millions70MonthMarch',
      'DefenceCache salt (cacheSalt)',
      'DefenceLease heartbeat (leaseHeartbeat)',
      ...released('1f470fb/flags.json'),
    ],
  ],
])(
  'the challenge file of %s loads, and a class gets the answers that it did',
  { tags: ['slow'] },
  async (release, answers) => {
    const page = await open(WORKSHOP);
    await page.getByLabel('Class code', { exact: true }).fill('maple 7');
    await page
      .locator('input[type=file]')
      .last()
      .setInputFiles(pathOf(`${release}/challenges.json`));
    await eventually(() => page.evaluate(() => localStorage.getItem('kv-leak-lab.workshop'))).toContain('"challenges"');
    await button(page, 'For trainers').click();
    await button(page, 'Answer key').click();
    for (const answer of answers) await shows(page.locator('.sheet'), answer);
  },
);
