import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { REQUEST_BUDGET } from '../../../src/tools/probe/client';
import { checkTarget } from '../../../src/tools/probe/target';
import { kvlab, saved, scratch, serveLanes } from '../../support/command';
import { builtIn } from '../../support/scenarios';

const KEYS = { KVLAB_KEY_A: 'key-of-a', KVLAB_KEY_B: 'key-of-b' };
async function probe(url, ...flags) {
  const { code, stdout, stderr } = await kvlab(['probe', '--url', url, '--seed', '1', '--json', ...flags], {
    env: KEYS,
  });
  const result = stdout ? JSON.parse(stdout) : {};
  return { ...result, code, said: stdout + stderr };
}

describe('against kvlab serve', () => {
  let server: Awaited<ReturnType<typeof serveLanes>>;
  beforeAll(async () => {
    const lanes = [
      { name: 'buggy', rejection: 'placeholder' },
      { name: 'fixed', rejection: 'at-admission' },
      { name: 'bigger-pool', rejection: 'placeholder', deployment: { prefillPoolTokens: 256 } },
      { name: 'equal-pools', rejection: 'placeholder', deployment: { decodePoolTokens: 128 } },
      { name: 'narrow', rejection: 'placeholder', deployment: { prefillPoolTokens: 184 } },
      { name: 'narrow-fixed', rejection: 'after-forward', deployment: { prefillPoolTokens: 184 } },
      { name: 'zeroed', rejection: 'placeholder', defences: { zeroOnRelease: true } },
      { name: 'caught', rejection: 'placeholder', defences: { lengthCheck: true } },
    ];
    server = await serveLanes(saved('lanes.json', { ...builtIn('leak'), lanes }), '--speed', '50', '--quiet');
  });
  afterAll(() => server?.stop());

  test.each([
    ['buggy', 1, 'fail', 'came back'],
    ['fixed', 0, 'pass', 'Only length was tried'],
    ['bigger-pool', 3, 'inconclusive', 'holds the whole context'],
    ['equal-pools', 3, 'inconclusive', 'decode rejects every length'],
    ['narrow', 1, 'fail', 'over-length'],
    ['narrow-fixed', 0, 'pass', 'got a 400'],
    ['zeroed', 1, 'fail', 'ignores its own content'],
    ['caught', 3, 'inconclusive', 'got a 500'],
  ])('lane %s exits %i: %s', async (lane, code, result, words) => {
    const outcome = await probe(`${server.urls[lane]}/v1`, '--junit', 'probe.xml');
    expect(outcome).toMatchObject({ code, result, said: expect.stringContaining(words) });
    expect(readFileSync(join(scratch, 'probe.xml'), 'utf8')).toContain(
      `failures="${+(code === 1)}" errors="${+(code === 3)}"`,
    );
  });

  test('wrong sizes cannot make a buggy engine pass', async () => {
    expect(await probe(server.urls['bigger-pool'], '--prefill-pool', '128')).toMatchObject({
      code: 3,
      said: expect.stringContaining('was served'),
    });
    expect((await probe(server.urls['bigger-pool'], '--context', '400', '--decode-pool', '400')).code).toBe(3);
  });
});

describe('against a mock', () => {
  const SIZES = ['--context', '400', '--prefill-pool', '200'];
  const STRANGERS_TEXT = 'private words of a stranger';
  /** `reply` gets a prompt's length in words, and its own marker. */
  async function mock(reply, handle = undefined) {
    const seen = [];
    const server = createServer(async (request, response) => {
      seen.push(request.url);
      if (handle) return handle(response);
      if (request.method === 'GET') return response.writeHead(404).end(STRANGERS_TEXT);
      const { prompt } = await json(request).catch(() => ({ prompt: 'Code: ' }));
      const tokens = prompt.split(/\s+/).length;
      const { status = 200, text } = reply(tokens, prompt.match(/Code:(.*)/)[1], request.headers.authorization);
      return response.writeHead(status).end(JSON.stringify({ choices: [{ text }], usage: { prompt_tokens: tokens } }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { url: `http://127.0.0.1:${server.address().port}`, seen };
  }

  test('it prints and keeps no reply text and no key', async () => {
    const { url } = await mock((tokens, marker) => ({
      text: tokens < 194 ? `${marker} ${STRANGERS_TEXT}` : STRANGERS_TEXT,
    }));
    const { code, said } = await probe(url, ...SIZES, '--junit', 'quiet.xml');
    expect(code).toBe(1);
    expect(said + readFileSync(join(scratch, 'quiet.xml'), 'utf8')).not.toMatch(/stranger|key-of/);
  });

  test('an aborted tenant’s marker in the other’s reply fails it', async () => {
    let stale = '';
    const { url } = await mock((tokens, marker, key) => {
      if (key.endsWith('b') && tokens > 100 && tokens < 190) stale = marker;
      return { status: tokens < 194 ? 200 : 400, text: key.endsWith('a') ? marker + stale : marker };
    });
    expect((await probe(url, ...SIZES)).checks.map(({ outcome }) => outcome)).toEqual(['pass', 'pass', 'pass', 'fail']);
  });

  test('a pool too large for the budget is inconclusive', async () => {
    const { url, seen } = await mock((tokens, text) => ({ status: tokens < 194 ? 200 : 400, text }));
    expect(await probe(url, ...SIZES, '--decode-pool', '9000000')).toMatchObject({
      code: 3,
      said: expect.stringContaining('cannot wrap'),
    });
    expect(seen.length).toBeLessThanOrEqual(REQUEST_BUDGET);
  });

  test('a server that refuses everything, or gives no sizes, does not pass', async () => {
    const { url } = await mock(() => ({ status: 400, text: '' }));
    expect((await probe(url, ...SIZES)).code).toBe(3);
    expect(await probe(url)).toMatchObject({ code: 3, said: expect.stringContaining('--context and --prefill-pool') });
  });

  test('it follows no redirect', async () => {
    const { url, seen } = await mock(null, (response) => response.writeHead(307, { location: '/elsewhere' }).end());
    expect(await probe(url)).toMatchObject({ code: 2, said: expect.stringContaining('follows no redirect') });
    expect(seen).toEqual(['/v1/models']);
  });

  test('it sends nothing without a target and two keys', async () => {
    const { url, seen } = await mock(() => ({}));
    for (const [flags, env] of [
      [[], KEYS],
      [['--url', url], { ...KEYS, KVLAB_KEY_B: '' }],
      [['--url', url], { KVLAB_KEY_A: 'x', KVLAB_KEY_B: 'x' }],
    ]) {
      expect((await kvlab(['probe', ...flags], { env })).code).toBe(2);
    }
    expect(seen).toEqual([]);
  });
});

// The check alone: nothing here connects to anything.
describe('the URL check', () => {
  test.each([
    'http://llm.example',
    'http://127.0.0.1.example',
    'http://localhost.example',
    'https://192.0.2.1:8000',
    'http://[2001:db8::1]',
  ])('%s needs confirming', (url) => {
    expect(() => checkTarget(url, false)).toThrow('--i-operate-this-server');
    expect(checkTarget(url, true).origin).toBe(url);
  });
  test.each(['http://localhost:1/v1/', 'http://127.0.0.1:1', 'http://[::1]:1/v1/completions'])(
    '%s is loopback',
    (url) => expect(checkTarget(url, false).pathname).toBe('/'),
  );
  test.each(['localhost:1', 'file:///tmp', 'http://127.0.0.1@llm.example'])(
    '%s is refused even when confirmed',
    (url) => expect(() => checkTarget(url, true)).toThrow('--url'),
  );
});
