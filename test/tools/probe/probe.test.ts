import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkTarget } from '../../../src/tools/probe/http';
import { kvlab, saved, scratch, serveLanes } from '../../support/command';
import { builtIn } from '../../support/scenarios';
import { closeStandIns, standIn } from './stand-in';

afterAll(closeStandIns);

const KEYS = { KVLAB_KEY_A: 'key-of-a', KVLAB_KEY_B: 'key-of-b' };
async function probe(url, ...flags) {
  const checks = flags.includes('--checks') ? [] : ['--checks', 'over-length'];
  const { code, stdout, stderr } = await kvlab(['probe', '--url', url, '--seed', '1', '--json', ...checks, ...flags], {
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
    server = await serveLanes(saved('lanes.json', { ...builtIn('leak'), lanes }), '--speed', '10', '--quiet');
  });
  afterAll(() => server?.stop());

  test.each([
    ['buggy', 1, 'fail', 'came back'],
    ['fixed', 0, 'pass', 'Only length was tried'],
    ['bigger-pool', 3, 'inconclusive', 'holds the whole context'],
    ['equal-pools', 3, 'inconclusive', 'decode rejects every length'],
    ['narrow', 1, 'fail', 'over-length'],
    ['narrow-fixed', 0, 'pass', 'got a 400'],
    ['zeroed', 1, 'fail', 'got a 200'],
    ['caught', 3, 'inconclusive', 'got a 500'],
  ])('lane %s exits %i: %s', async (lane, code, result, words) => {
    const outcome = await probe(`${server.urls[lane]}/v1`, '--junit', 'probe.xml');
    expect(outcome).toMatchObject({ code, result, said: expect.stringContaining(words) });
    expect(readFileSync(join(scratch, 'probe.xml'), 'utf8')).toContain(
      `failures="${+(code === 1)}" errors="${+(code === 3)}"`,
    );
  });

  test('every check runs by default, and one that cannot is listed', async () => {
    const { code, stdout } = await kvlab(['probe', '--url', server.urls.fixed, '--junit', 'all.xml']);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/✓ aborts +\d+ races[\s\S]*- cache +Not run/)]);
    expect(readFileSync(join(scratch, 'all.xml'), 'utf8')).toContain('<skipped message="Not run. It needs two');
  });

  test('wrong sizes cannot make a buggy engine pass', async () => {
    expect(await probe(server.urls['bigger-pool'], '--prefill-pool', '128')).toMatchObject({
      code: 3,
      said: expect.stringContaining('was served'),
    });
    expect((await probe(server.urls['bigger-pool'], '--context', '400', '--decode-pool', '400')).code).toBe(3);
  });
});

describe('against a stand-in', () => {
  const SIZES = ['--context', '1024', '--prefill-pool', '512'];

  test('it prints and keeps no reply text and no key', async () => {
    const { url } = await standIn({ fixed: false });
    const { code, said } = await probe(url, ...SIZES, '--junit', 'quiet.xml');
    expect(code).toBe(1);
    expect(said + readFileSync(join(scratch, 'quiet.xml'), 'utf8')).not.toMatch(/stranger|key-of/);
  });

  test('sizes come from saved /server_info and logs, or from /get_server_info', { tags: ['slow'] }, async () => {
    const intercept = ({ request, send }) => request.url === '/get_server_info' && send(200, server.infos[0]);
    const server = await standIn({ intercept, decodePool: 1_000, reserve: 300 });
    const log =
      "server_args=ServerArgs(disaggregation_mode='decode', num_reserved_decode_tokens=300)\nmax_total_num_tokens=1000, chunked_prefill_size=2048, max_prefill_tokens=16384, max_running_requests=8, context_len=1024, available_gpu_mem=1.00 GB\n";
    const sizes = { contextTokens: 1_024, prefillPoolTokens: 512, decodePoolTokens: 1_000 };
    for (const file of [saved('decode.json', server.infos[1]), saved('decode.log', log)])
      expect(await probe(server.url, '--sizes', file)).toMatchObject({ code: 0, sizes });
    expect(await probe(server.url, '--sizes', saved('none.log', 'hello\n'))).toMatchObject({
      code: 2,
      said: expect.stringContaining('none.log: '),
    });
    expect(await probe((await standIn()).url)).toMatchObject({
      code: 3,
      said: expect.stringContaining('--context and --prefill-pool'),
    });
  });

  test('it follows no address that a server hands it', async () => {
    const other = await standIn();
    const handing = ({ request, response, send }) => {
      response.setHeader('x-smg-routed-worker-id', other.url);
      return (
        request.url === '/get_server_info' && send(200, { workers: [{ url: other.url }], decode: [{ url: other.url }] })
      );
    };
    expect((await probe((await standIn({ intercept: handing })).url, ...SIZES)).code).toBe(0);
    const redirecting = await standIn({ intercept: ({ send }) => send(307, {}, { location: other.url }) });
    expect(await probe(redirecting.url)).toMatchObject({
      code: 2,
      said: expect.stringContaining('follows no redirect'),
    });
    expect(other.seen.paths).toEqual([]);
  });

  test('one key does for both tenants, and a missing one is named', { tags: ['slow'] }, async () => {
    const intercept = ({ request, send }) => request.headers.authorization !== 'Bearer only' && send(401, {});
    const { url } = await standIn({ intercept });
    const withKey = (KVLAB_KEY_A) =>
      kvlab(['probe', '--url', url, ...SIZES, '--checks', 'over-length'], { env: { KVLAB_KEY_A, KVLAB_KEY_B: '' } });
    expect((await withKey('only')).code).toBe(0);
    expect(await withKey('')).toMatchObject({ code: 2, stderr: expect.stringContaining('KVLAB_KEY_A: is not set') });
  });

  test('it sends nothing on bad flags', async () => {
    const { url, seen } = await standIn();
    for (const flags of [[], ['--url', url, '--extra-body', '[1]'], ['--url', url, '--checks', 'cache,abort']])
      expect((await kvlab(['probe', ...flags])).code).toBe(2);
    expect(seen.paths).toEqual([]);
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
