import { readFileSync } from 'node:fs';
import { csvParse } from 'd3';
import { describe, expect, test } from 'vitest';
import { unpack } from '../../src/scenario/link';
import { ANSWERS } from '../support/exercises';
import { layoutFaults } from '../support/layout.js';
import {
  accessibilityViolations,
  button,
  download,
  drop,
  eventually,
  field,
  follow,
  laneOf,
  shows,
  usePage,
} from '../support/page';
import { check, learnersEdition, runCode } from '../support/workshop';

const csvFrom = async (page, name) => csvParse(readFileSync(await download(page, name), 'utf8').replace(/^\uFEFF/, ''));

describe('from the one file, offline, with no WebGPU', () => {
  const open = usePage({ oneFile: true });

  test('a challenge rests on its leak, so that the reply and the pools are of one moment', {
    tags: ['slow'],
  }, async () => {
    const page = await open('#v=1&view=workshop&challenge=config-fix');
    const firstPage = laneOf(page, 0).locator('.decode .page').first();
    await shows(laneOf(page, 0).locator('.asked'), 'law-firm asked');
    await shows(firstPage, 'law-firm');
    await page.keyboard.press('End');
    await shows(firstPage, 'airline');
    await button(page, 'Earlier: go back to it').click();
    await shows(firstPage, 'law-firm');
  });

  test('a trainer makes a learners’ edition, a learner solves all of it, and three results are read at once', {
    tags: ['slow'],
  }, async () => {
    const trainer = await open('#v=1&view=trainer&sheet=class');
    await field(trainer, 'Class code').fill('maple 7');
    await shows(trainer.locator('.sheet'), 'Set up class maple 7');
    const edition = await learnersEdition(trainer);
    const scoreboard = await csvFrom(trainer, 'Export for CTFd');
    expectNoKeyIn(readFileSync(new URL(edition), 'utf8'));

    const page = await open(edition);
    await field(page, 'Your name').fill('Team One');
    expect(await accessibilityViolations(page)).toEqual([]);
    expect(await solveEveryChallenge(page)).toEqual(scoreboard.map(({ flags }) => flags));
    await page.reload();
    await shows(page.locator('.hand-in'), '18 of 18 solved, 6 of 6 core');
    const code = await page.locator('.hand-in code').textContent();

    const second = await open(edition);
    await follow(second, '#v=1&view=trainer&sheet=key');
    await field(second, 'Your name').fill('Siobhán O’Neil');
    await button(second, '6. Stop the late write').click();
    await second.getByLabel('patientProxy').check();
    await check(second, '✓ Solved');
    await button(second, '← All challenges').click();
    const secondCode = await second.locator('.hand-in code').textContent();
    second.once('dialog', (dialog) => dialog.accept());
    await button(second, 'New learner…').click();
    await field(second, 'Your name').fill('=Third');
    await button(second, '11. Stop the guessing').click();
    await button(second, 'Hint (3 left)').click();
    await second.getByLabel('cacheSalt').check();
    await check(second, '✓ Solved');
    await button(second, '← All challenges').click();
    const progress = readFileSync(await download(second, 'Export progress'), 'utf8');

    await button(trainer, 'Results').click();
    await trainer
      .getByLabel('Paste completion codes')
      .fill(`${code}\nHere is mine: ${secondCode}\nCopycat ${code.replace(/-N.*/, '')}`);
    await drop(trainer, { 'third.json': progress });
    await shows(trainer.locator('.sheet'), '3 learners, and 1 not counted');
    await shows(trainer.locator('.not-counted'), 'Copycat');
    expect(await trainer.locator('.scores tbody b').allTextContents()).toEqual(['1', '1', '18']);
    expect(await accessibilityViolations(trainer)).toEqual([]);
    expect([...(await csvFrom(trainer, 'Save as CSV'))]).toMatchObject([
      { name: "'=Third", solved: '1', hints: '1', '11_stop-the-timing': '1', '6_late-write': '0' },
      { name: 'Siobhán O’Neil', solved: '1', '6_late-write': '1' },
      { name: 'Team One', solved: '18', core_solved: '6' },
    ]);
  });
});

function expectNoKeyIn(edition) {
  const whole = readFileSync('dist/kv-leak-lab.html', 'utf8');
  const trainersOnly = [
    'Answer key',
    'Common wrong ideas',
    'Export for CTFd',
    'chunks["trainer-tools.js"]',
    'The limit is the pool less six',
    '{{targets.0}}"]',
    '&& pendingRejection === null',
  ];
  expect(trainersOnly.filter((words) => !whole.includes(words) || edition.includes(words))).toEqual([]);
  const { pack } = unpack(edition.match(/name="kvlab-class" content="(.*?)"/)[1]);
  expect(pack.challenges.flatMap(({ inputs }) => inputs.filter((input) => 'try' in input))).toEqual([]);
}

/** From what is on screen, as a learner would. Gives the flags that were earned. */
async function solveEveryChallenge(page) {
  const flags = [];
  await button(page, '1. Make it leak').click();
  const poolOnShow = async () =>
    Number((await laneOf(page, 0).locator('.prefill .size').first().textContent()).match(/(\d+) tokens/)[1]);
  const pool = await poolOnShow();
  const set = (label, value) => page.getByLabel(label).first().fill(String(value));
  const solve = async (code) => {
    await (code ? runCode(page, code, '✓ Solved') : check(page, '✓ Solved'));
    await laneOf(page, 0).waitFor();
    expect(await layoutFaults(page)).toEqual([]);
    flags.push(await page.locator('.debrief code').textContent());
    await button(page, flags.length < 18 ? 'Next challenge' : 'Get your completion code').click();
  };
  const rows = async () => {
    await page.locator('.log-frame[aria-busy=false]').waitFor();
    return page
      .locator('.request-log tbody tr')
      .evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
  };

  await check(page, 'Prefill had room for your whole prompt');
  await button(page, 'Hint (3 left)').click();
  await shows(page.locator('.feedback'), 'Hint 1.');
  await set('Length of your prompt', pool);
  await shows(laneOf(page, 0).locator('.reply-text'), 'FLAG-');
  expect(await accessibilityViolations(page)).toEqual([]);
  await solve();

  await eventually(poolOnShow).not.toBe(pool);
  const edge = (await poolOnShow()) - 6;
  await set('Length of your prompt', edge + 1);
  await check(page, 'so does a shorter one');
  await set('Length of your prompt', edge);
  await solve();

  await set('Length of the test', pool + 8);
  await check(page, "it read another customer's pages");
  await set('requests before the test', 0);
  await solve();

  await set('Length of the probe', pool);
  await check(page, 'passes on the buggy engine, and should fail');
  await set(
    'Prompt that plants it',
    `${await field(page, 'Marker to look for').inputValue()} is the marker\nof this test`,
  );
  await set('Copies planted', 8);
  await solve();

  await set('Context, in tokens', 64);
  await check(page, 'must be answered correctly');
  await button(page, 'Reset').click();
  await set("Prefill's pool", pool + 48);
  await eventually(() => laneOf(page, 0).locator('.reply').textContent()).toMatch(/(Leaked|Exposed).*airline asked/);
  await solve();

  await page.getByLabel('canary: raise').check();
  await check(page, 'was caught, with a 500');
  await page.getByLabel('Deferred release deferredRelease').check();
  await solve();

  for (const name of ['Large enough pools', 'at-admission', 'Checksum', 'deferredRelease', 'canary: raise'])
    await page.getByRole('checkbox', { name }).check();
  await check(page, 'stops the whole server');
  await shows(laneOf(page, 0), '1 caught');
  expect(await accessibilityViolations(page)).toEqual([]);
  await page.getByLabel('canary: log').check();
  await solve();

  const log = await rows();
  const bad = log.filter(([, , , tokens, status]) => status === '200' && Number(tokens) >= pool - 6);
  for (const [, id] of bad) await field(page, id).check();
  await check(page, 'you have missed a victim');
  const servedBefore = log.slice(0, log.indexOf(bad[0])).filter(([, , , , status]) => status === '200');
  for (const [, , tenant] of servedBefore) await field(page, tenant).check();
  await solve();

  await set('Length of each probe', pool + 16);
  await set('Probes to send', 6);
  await eventually(async () => (await rows()).length).toBe(6);
  const odd = (await rows()).findIndex(([, , , , reply]) => reply !== ' two years');
  await set('The small worker', (odd + 2) % 6);
  await solve();

  await check(page, 'not the whole offer');
  expect(await accessibilityViolations(page)).toEqual([]);
  const wait = async () => Number.parseFloat((await rows()).at(-1)[3]);
  for (const blank of await page.locator('.brief select').all()) {
    const before = await wait();
    for (let index = 1; (await wait()) > before - 1; index++) await blank.selectOption({ index });
  }
  await solve();

  await page.getByLabel('cacheSalt').check();
  await solve();

  await set('Lease, in ms', 800);
  await check(page, 'On a busy one');
  await page.getByLabel('leaseHeartbeat').check();
  await solve();

  for (const { right } of Object.values(ANSWERS)) await solve(right[0]);
  return flags;
}
