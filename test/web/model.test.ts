import { describe, expect, onTestFinished, test } from 'vitest';
import { pack } from '../../src/scenario/link';
import { saved } from '../support/command';
import { startHub, tinyFolder } from '../support/hub';
import {
  accessibilityViolations,
  button,
  computeOn,
  eventually,
  laneOf,
  sharedLink,
  shows,
  usePage,
} from '../support/page';
import { builtIn, oneLane } from '../support/scenarios';
import { jsonBlob, TINY, tinyBlobs } from '../support/tiny-llama';

const CHAPTER = '#v=1&view=model';
const OFFER = 'Run it on this machine (269 MB)';
/** Slow enough to be watched, and to be cancelled. */
const SLOW = { ...TINY, hidden_size: 384, intermediate_size: 1_536, num_hidden_layers: 4 };
const folder = await tinyFolder('slow', tinyBlobs(SLOW));
const pick = (page, chosen) => page.locator('input[webkitdirectory]').setInputFiles(chosen);
const lastReply = (page, lane) => laneOf(page, lane).locator('.reply');

describe('on the site', () => {
  const open = usePage();

  test('the first screen fetches no code for a trained model, and the chapter opens on a recording', async () => {
    const page = await open();
    const scripts = [];
    page.context().on('response', (response) => scripts.push(response.text().catch(() => '')));
    await page.reload();
    await page.locator('.windows').waitFor();
    expect((await Promise.all(scripts)).filter((text) => /safetensors/.test(text))).toEqual([]);
    await page.getByRole('link', { name: 'Real model' }).click();
    await shows(page.locator('.provenance'), 'Recorded run');
    await shows(lastReply(page, 0), 'Leaked: 2 quotes of clinic');
    await shows(lastReply(page, 0), 'clinic had sent: “Write a short reminder');
    await shows(lastReply(page, 1), 'HTTP 400');
    expect(await button(page, OFFER).count()).toBe(1);
    await lastReply(page, 0).getByRole('button', { name: 'ka', exact: true }).click();
    await shows(page.getByRole('region', { name: 'Inspector' }), 'Token “ka”');
    expect(await page.locator('.left-over .lit').allTextContents()).toContain('ka');
    expect(await accessibilityViolations(page)).toEqual([]);
    await page.setViewportSize({ width: 390, height: 844 });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });

  test('with a folder, a user types the messages, watches both lanes stream, and can cancel', {
    tags: ['slow'],
  }, async () => {
    const page = await open(CHAPTER);
    await pick(page, await tinyFolder('other', new Map([['config.json', jsonBlob({ model_type: 'gpt2' })]])));
    await shows(page.getByRole('alert'), 'other: config.json gives the architecture as "gpt2"');
    await pick(page, folder);
    const streamed = () => page.locator('.streams li:first-child .chat-text:not(:has(span))').count();
    await eventually(streamed).toBe(2);
    await button(page, 'Cancel').click();
    await shows(page.locator('.provenance'), 'Cancelled. Recorded run');
    await page.getByLabel('Message from clinic').fill('<img src=x> the key');
    await shows(page.locator('.messages'), 'changed, and not yet run');
    await button(page, 'Run').click();
    await shows(page.locator('.provenance'), 'Live run with the model in slow, on the CPU');
    await shows(lastReply(page, 0), 'HTTP 200');
    await shows(lastReply(page, 1), 'HTTP 400');
    await lastReply(page, 0).locator('.token').last().click();
    await shows(page.locator('.read-pages'), '<img s');
    expect(await accessibilityViolations(page)).toEqual([]);

    const link = await sharedLink(page);
    expect(await page.getByRole('dialog').textContent()).not.toContain('reopens the same picture');
    await shows(page.getByRole('alert'), '<img src=x> the key');
    await (await open(new URL(link).hash)).locator('.model-needed').waitFor();
  });

  test('neither a link nor a file starts a download', async () => {
    const page = await open('#v=1&view=sandbox&scenario=real-leak');
    await button(page, OFFER).waitFor();
    await page
      .locator('.settings input[type=file]')
      .setInputFiles(saved('theirs.json', { ...builtIn('real-leak'), model: 'some/one' }));
    await shows(page.locator('.model-needed'), 'It names some/one');
  });

  test('asked to, the sandbox fetches a model, keeps only a sound copy, and explains a token', {
    tags: ['slow'],
  }, async () => {
    const hub = await startHub();
    onTestFinished(hub.stop);
    const scenario = {
      ...oneLane({ contextTokens: 128, decodePoolTokens: 96 }, [{ padToTokens: 50 }, { padToTokens: 70 }]),
      model: 'test/tiny',
    };
    const page = await open(`#v=1&view=sandbox&data=${pack(scenario)}`, { hub });
    const fetchIt = () => page.getByRole('button', { name: 'Run it on this machine' }).click();
    hub.spoil = 'flipped';
    await fetchIt();
    await shows(page.getByRole('alert'), 'model.safetensors is damaged');
    hub.spoil = undefined;
    await fetchIt();
    await shows(laneOf(page, 0), 'Exposed: read slots of t0');
    await laneOf(page, 0).locator('.token').last().click();
    await shows(page.locator('.influences'), 't0, page');
    expect(hub.fetched.splice(0).filter((name) => name === 'model.safetensors')).toHaveLength(2);
    await page.goto(`${page.url().split('#')[0]}#v=1&view=sandbox&data=${pack(scenario)}`);
    await page.reload();
    await fetchIt();
    await shows(laneOf(page, 0), 'Exposed');
    expect(hub.fetched).toEqual([]);
  });
});

describe('in the one file, offline', () => {
  const open = usePage({ oneFile: true, webgpu: true });

  test('the recording is there, and a folder runs, on WebGPU if that is chosen', { tags: ['slow'] }, async () => {
    const page = await open(CHAPTER);
    await shows(lastReply(page, 0), 'Maria Okafor');
    await computeOn(page, 'WebGPU');
    await pick(page, await tinyFolder());
    await shows(page.locator('.provenance'), 'the model in tiny, on WebGPU');
  });
});
