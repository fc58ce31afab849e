import { readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import OpenAI from 'openai';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { cachedFiles } from '../../src/node/models/cache';
import { kvlab, saved, scratch, serveLanes } from '../support/command';
import { REVISION, startHub, tinyFolder, usingOnly } from '../support/hub';
import { policyOf } from '../support/policies';
import { oneLane } from '../support/scenarios';

const folder = await tinyFolder();
const hub = await startHub();
afterAll(hub.stop);

const LEAK = {
  ...oneLane({ contextTokens: 256, prefillPoolTokens: 160, decodePoolTokens: 192 }, [
    { padToTokens: 140 },
    { padToTokens: 160 },
  ]),
  model: 'test/tiny',
  lanes: [
    { name: 'buggy', rejection: 'placeholder', expect: { r1: 'exposed' } },
    { name: 'fixed', rejection: 'at-admission' },
  ],
};
const file = saved('leak.json', LEAK);
/** Every command here has a cache of its own, and no hub but ours. */
const command = (args, cache = 'unused', env = {}) =>
  kvlab(args, {
    env: { ...usingOnly(hub, cache), ...env },
  });
const runIn = (cache, env) => command(['run', file, '--backend', 'cpu', '--json'], cache, env);
const fromFolder = (...args) => command([...args, '--weights', folder]);
const inCache = (cache, ...path) => join(scratch, cache, 'models--test--tiny', ...path);

describe('the cache', () => {
  test('is filled once, in the usual layout, and then needs no hub', async () => {
    const first = await runIn('once');
    expect(JSON.parse(first.stdout).lanes.map((lane) => lane.requests[1].verdict)).toEqual(['exposed', 'rejected']);
    expect(hub.fetched.splice(0).sort()).toEqual([
      'config.json',
      'model.safetensors',
      'tokenizer.json',
      'tokenizer_config.json',
    ]);
    expect(realpathSync(inCache('once', 'snapshots', REVISION, 'model.safetensors'))).toMatch(/blobs.[0-9a-f]{64}$/);
    expect(readFileSync(inCache('once', 'refs', 'main'), 'utf8')).toBe(REVISION);
    const gone = await startHub();
    gone.stop();
    expect([await runIn('once'), await runIn('once', { HF_ENDPOINT: gone.url })]).toEqual([first, first]);
    expect(hub.fetched).toEqual([]);
    expect(await runIn('empty', { HF_ENDPOINT: gone.url })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/Cannot reach .*ECONNREFUSED/),
    });
  });

  test('keeps nothing of a spoilt download, and mends a damaged file', { tags: ['slow'] }, async () => {
    for (const [spoil, message] of [
      ['cut', 'was cut off'],
      ['short', 'was cut off after 50,000'],
      ['flipped', 'is damaged'],
    ]) {
      hub.spoil = spoil;
      expect(await runIn('spoilt')).toMatchObject({
        code: 2,
        stdout: '',
        stderr: expect.stringContaining(`model.safetensors ${message}`),
      });
      expect(readdirSync(inCache('spoilt', 'blobs')).map((name) => name.length)).toEqual([40, 40, 40]);
    }
    hub.spoil = undefined;
    const { code, stdout } = await runIn('spoilt');
    expect(code).toBe(0);
    const weights = inCache('spoilt', 'snapshots', REVISION, 'model.safetensors');
    writeFileSync(weights, readFileSync(weights).fill(0, 60_000, 60_002));
    expect(await runIn('spoilt', { HF_HUB_OFFLINE: '1' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('is damaged'),
    });
    expect(await runIn('spoilt')).toEqual({ code: 0, stdout, stderr: expect.stringContaining('is damaged') });
  });

  test('can be filled by several readers at once, and none loses the file that it has opened', async () => {
    for (const [name, value] of Object.entries(usingOnly(hub, 'shared'))) vi.stubEnv(name, value);
    onTestFinished(() => vi.unstubAllEnvs());
    const files = await cachedFiles('test/tiny', () => undefined);
    const opened = await Promise.all(Array.from({ length: 30 }, () => files.open('config.json')));
    expect(new Set(await Promise.all(opened.map((blob) => blob.text()))).size).toBe(1);
  });

  test('gets no weights for a scenario that cannot run or computes no token', async () => {
    hub.fetched.length = 0;
    const large = saved('large.json', { ...LEAK, deployment: { ...LEAK.deployment, decodePoolTokens: 2 ** 21 } });
    const runs = [
      ['run', large, '--backend', 'cpu'],
      ['run', file, '--backend', 'symbolic'],
      ['explore', file],
      ['check', 'real-leak'],
    ];
    expect((await Promise.all(runs.map((args) => command(args, 'small')))).map(({ code }) => code)).toEqual([
      2, 0, 1, 1,
    ]);
    expect(hub.fetched).not.toContain('model.safetensors');
  });
});

test.each([
  [['run', 'leak', '--model', 'test/absent'], 'has no such model'],
  [['run', 'leak', '--model', './folder'], 'For a folder, use --weights'],
  [['run', file, '--weights', 'nowhere'], 'nowhere: Cannot read it as a folder'],
  [['serve', file, '--weights', '.'], 'config.json is missing'],
  [['run', file, '--model', 'copy', '--weights', folder], '--weights: is for a trained model'],
  [['run', 'leak', '--trials', '2'], '--trials: needs a trained model'],
  [['run', file, '--trials', '2', '--backend', 'symbolic'], '--trials: needs tokens'],
])('%j is refused', async (args, message) => {
  expect(await command(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test('--model overrides the scenario’s, either way', async () => {
  const modelOf = async (...args) =>
    JSON.parse((await command(['run', ...args, '--backend', 'cpu', '--json'], 'either')).stdout).model;
  expect([await modelOf(file, '--model', 'copy'), await modelOf('cold-pool', '--model', 'test/tiny')]).toEqual([
    'copy',
    'test/tiny',
  ]);
});

test('--trials draws other traffic by seed, and its counts are of its replies', { tags: ['slow'] }, async () => {
  const trials = (scenario, ...more) => fromFolder('run', scenario, '--backend', 'cpu', '--trials', '4', ...more);
  const [first, again, text] = await Promise.all([trials(file, '--json'), trials(file, '--json'), trials(file)]);
  const [buggy, fixed] = JSON.parse(first.stdout).lanes;
  expect([first.code, again.stdout]).toEqual([0, first.stdout]);
  expect([
    buggy.quoted + buggy.exposedWithoutQuote + buggy.empty,
    new Set(buggy.replies.map((reply) => reply.text)).size,
  ]).toEqual([4, 4]);
  expect(fixed).toMatchObject({ quoted: 0, exposedWithoutQuote: 0, empty: 0, notExposed: { rejected: 4 } });
  expect(text.stdout).toMatch(/Not exposed: rejected +0 of 4 +4 of 4/);
  const unexpected = saved('unexpected.json', { ...LEAK, lanes: [{ name: 'only', rejection: 'placeholder' }] });
  expect(await trials(unexpected)).toMatchObject({ code: 1, stdout: expect.stringContaining('4 findings') });
});

test('serve puts a chat through the template, and answers as run does', async () => {
  const chat = saved('chat.json', {
    ...LEAK,
    requests: [{ ...LEAK.requests[0], padToTokens: undefined, prompt: 'the red door' }, LEAK.requests[1]],
  });
  const [{ text, promptTokens }] = JSON.parse((await fromFolder('run', chat, '--backend', 'cpu', '--json')).stdout)
    .lanes[0].requests;
  const server = await serveLanes(chat, '--weights', folder, '--speed', '1000');
  try {
    const client = (lane, apiKey) => new OpenAI({ baseURL: `${server.urls[lane]}/v1`, apiKey, maxRetries: 0 });
    const ask = (lane, key, content, role = 'user') =>
      client(lane, key).chat.completions.create({ model: 'any', max_tokens: 16, messages: [{ role, content }] });
    expect(await ask('buggy', 'clinic', 'the red door')).toMatchObject({
      choices: [{ message: { content: text } }],
      usage: { prompt_tokens: promptTokens },
    });
    const { response } = await ask('buggy', 'law-firm', ' the'.repeat(160)).withResponse();
    expect([response.status, response.headers.get('x-kvlab-verdict')]).toEqual([200, 'exposed']);
    await expect(ask('fixed', 'law-firm', ' the'.repeat(160))).rejects.toMatchObject({ status: 400 });
    await expect(ask('fixed', 'a', 'beep', 'robot')).rejects.toThrow('400 messages: No robots');
    await expect(client('fixed', 'a').completions.create({ model: 'any', prompt: '' })).rejects.toThrow(
      '400 prompt: is empty',
    );
    expect(server.output).toContain('/v1/chat/completions');
  } finally {
    server.stop();
  }
});

test('a policy mends a trained model’s lane', async () => {
  const { code, stdout } = await fromFolder(
    'run',
    file,
    '--backend',
    'cpu',
    '--json',
    '--policy',
    saved('fix.js', policyOf('after-forward')),
  );
  expect([code, JSON.parse(stdout).lanes[0].requests.map(({ verdict }) => verdict)]).toEqual([
    0,
    ['correct', 'rejected'],
  ]);
});

test('KVLAB_THREADS changes no result, lets the command end, and must be a whole number', async () => {
  const [one, three, odd] = await Promise.all(
    ['1', '3', '1.5'].map((KVLAB_THREADS) =>
      command(['run', file, '--backend', 'cpu', '--json', '--weights', folder], 'unused', { KVLAB_THREADS }),
    ),
  );
  expect([one.code, three.code, three.stdout]).toEqual([0, 0, one.stdout]);
  expect([odd.code, odd.stderr]).toEqual([2, expect.stringContaining('KVLAB_THREADS')]);
});
