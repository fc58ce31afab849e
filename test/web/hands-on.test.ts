import { readFileSync } from 'node:fs';
import { mode, range } from 'd3';
import { SaxesParser } from 'saxes';
import UPNG from 'upng-js';
import { expect, test } from 'vitest';
import { pack } from '../../src/scenario/link';
import { kvlab } from '../support/command';
import { button, download, eventually, field, follow, laneOf, shows, usePage } from '../support/page';
import { builtIn, leakWithSecret } from '../support/scenarios';

const open = usePage();

test('scrubbing moves pages part of the way, and losing them forks a scenario that the command runs', {
  tags: ['slow'],
}, async () => {
  const page = await open('#v=1&scene=late-leaves');
  const pages = laneOf(page, 0).locator('.flight.pages');
  const before = await pages.boundingBox();
  const moment = field(page, 'Moment in the simulation');
  await moment.fill((Number(await moment.inputValue()) + 2).toFixed(2));
  await eventually(async () => (await pages.boundingBox()).y).toBeGreaterThan(before.y);
  await pages.click();
  await button(page, 'Lose it').click();
  await shows(laneOf(page, 0).locator('.verdict-counts'), '1 aborted · 1 correct');
  const { stdout, code } = await kvlab(['run', await download(page, 'Save'), '--json', '--backend', 'cpu']);
  expect([code, JSON.parse(stdout).lanes[0].requests.map(({ verdict }) => verdict)]).toEqual([
    0,
    ['aborted', 'correct'],
  ]);
  await page.goBack();
  await pages.waitFor();
});

test('a search clears a safe lane, can be cancelled, and plays what it finds', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&view=sandbox&scenario=one-small-node');
  await button(page, 'Search fixed').click();
  await button(page, 'Cancel').click();
  await shows(page.locator('.search'), 'A run is one timing');
  await follow(page, `#v=1&view=sandbox&data=${pack(builtIn('late-write'))}`);
  await shows(laneOf(page, 0), 'overwritten');
  await button(page, 'Search fixed').click();
  await shows(page.locator('.search'), 'No harm in all');
  await button(page, 'Search buggy').click();
  await shows(page.locator('.settings'), 'A saved order of steps');
  await shows(laneOf(page, 0).locator('.verdict'), 'of payments');
  await shows(page.locator('.search'), 'The search of buggy found harm');
  expect(await page.locator('.lane').count()).toBe(2);
  await button(page, 'Undo').click();
  await shows(page.locator('.search'), 'The search of buggy found harm');
  expect(JSON.parse(readFileSync(await download(page, 'Save'), 'utf8'))).toEqual(builtIn('late-write'));
});

test('the stage is saved as a PNG, and as an SVG whose words are text', { tags: ['slow'] }, async () => {
  const page = await open(`#v=1&view=sandbox&data=${pack(leakWithSecret('</text><g>&\u0007'))}`);
  await shows(laneOf(page, 0), 'Leaked');
  await button(page, 'Share').click();
  const [texts, tags, parser] = [[], new Set(), new SaxesParser()];
  parser.on('text', (text) => texts.push(text.replaceAll('\u00A0', ' ')));
  parser.on('opentag', ({ name }) => tags.add(name));
  parser.write(readFileSync(await download(page, 'SVG'), 'utf8')).close();
  expect(texts).toEqual(expect.arrayContaining(['Router', 'Prefill', 'Decode']));
  expect([texts.join('').includes('</text><g>&'), tags.has('image')]).toEqual([true, true]);
  const png = readFileSync(await download(page, 'PNG'));
  expect(png.readUInt32BE(16)).toBeGreaterThanOrEqual(2 * (await page.locator('.lanes').boundingBox()).width);
});

test('a saved picture has the attention chart of a chosen token', { tags: ['slow'] }, async () => {
  const page = await open('#v=1&scene=attention&inspect=token-0-2-3');
  const chart = page.locator('.inspector .chart');
  await chart.waitFor();
  const [whole, part] = [await page.locator('[data-picture]').boundingBox(), await chart.boundingBox()];
  await button(page, 'Share').click();
  const png = UPNG.decode(readFileSync(await download(page, 'PNG')));
  const pixels = new Uint32Array(UPNG.toRGBA8(png)[0]);
  const [left, top] = [Math.ceil(2 * (part.x - whole.x)), Math.ceil(2 * (part.y - whole.y))];
  const within = range(top, top + 2 * part.height).flatMap((y) => [
    ...pixels.subarray(y * png.width + left, y * png.width + left + 2 * part.width),
  ]);
  const background = mode(within);
  expect(within.filter((pixel) => pixel !== background).length).toBeGreaterThan(0.03 * within.length);
});

test('a loss is shown on its own link, and counted apart from what was never sent', async () => {
  const losing = (what) => {
    const scenario = builtIn('leak');
    scenario.requests.at(-1).faults = [{ kind: 'lose', ...what }];
    return `#v=1&view=sandbox&follow=2&data=${pack(scenario)}`;
  };
  const page = await open(losing({ what: 'request', to: 'prefill' }));
  await shows(laneOf(page, 0).locator('.to-prefill .lost'), 'from router to prefill, lost');
  expect([await page.locator('.ticket').count(), await page.locator('.wire .bad').count()]).toEqual([0, 0]);
  await follow(page, losing({ what: 'pages', page: 0 }));
  await shows(laneOf(page, 0).locator('.tally'), '17 reserved · 0 received · 1 lost · 16 never sent');
});
