import { mkdirSync, readFileSync, realpathSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { fetchFrom } from '../../src/models/hub/request';
import { cachedFiles } from '../../src/node/models/cache';
import { saved, scratch } from '../support/command';
import { REVISION, startHub, usingOnly } from '../support/hub';

const WEIGHTS = 'model.safetensors';
let hub: Awaited<ReturnType<typeof startHub>>;
let said = '';
let cache = '';

beforeEach(async ({ task }) => {
  [hub, said, cache] = [await startHub(), '', task.id];
  vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    said += text;
    return true;
  });
});
afterEach(() => {
  hub.stop();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function list(env = {}) {
  for (const [name, value] of Object.entries({ ...usingOnly(hub, cache), ...env })) vi.stubEnv(name, value);
  return cachedFiles('test/tiny', () => undefined);
}
const openWeights = async (env?) => (await list(env)).open(WEIGHTS);

test('a blob that links into the shared store is sound offline, and is still checked', async () => {
  const { size } = await openWeights();
  const blob = realpathSync(join(scratch, cache, 'models--test--tiny/snapshots', REVISION, WEIGHTS));
  const stored = join('blobs/ee', 'e'.repeat(64));
  const shared = join(scratch, cache, stored);
  mkdirSync(join(shared, '..'), { recursive: true });
  renameSync(blob, shared);
  symlinkSync(join('../..', stored), blob);
  expect([(await openWeights({ HF_HUB_OFFLINE: '1' })).size, said]).toEqual([size, '']);

  writeFileSync(shared, readFileSync(shared).fill(0, 60_000, 60_002));
  await expect(openWeights({ HF_HUB_OFFLINE: '1' })).rejects.toThrow('An undamaged copy');
});

describe('a private model', () => {
  beforeEach(() => {
    hub.token = 'hf_secret';
  });
  mkdirSync(join(scratch, 'xdg/huggingface'), { recursive: true });
  const path = saved('xdg/huggingface/token', 'hf_secret\r\n');
  const home = join(path, '..');

  test.each([
    ['in HF_HOME', { HF_HOME: home }],
    ['in XDG_CACHE_HOME', { HF_HOME: undefined, XDG_CACHE_HOME: join(scratch, 'xdg') }],
    ['at HF_TOKEN_PATH', { HF_TOKEN_PATH: path, HF_TOKEN: '' }],
    ['in the older variable', { HUGGING_FACE_HUB_TOKEN: 'hf_secret' }],
    ['with line breaks', { HF_TOKEN: ' hf_sec\nret\n' }],
  ])('opens with a token %s', async (_, env) => {
    await openWeights(env);
    expect([hub.fetched, said]).toEqual([[WEIGHTS], '']);
  });

  test.each([
    ['wants a token', {}],
    ['wants a token', { HF_HOME: home, HF_HUB_DISABLE_IMPLICIT_TOKEN: '1' }],
    ['Going on without the token', { HF_TOKEN_PATH: home }],
    ['does not accept the token in HF_TOKEN', { HF_HOME: home, HF_TOKEN: 'hf_old\nsecret' }],
    ['HF_TOKEN: holds a character', { HF_TOKEN: 'hf_secret’' }],
    ['bad-token: holds a character', { HF_TOKEN_PATH: saved('bad-token', 'hf_\0secret') }],
    ['HF_ENDPOINT: must not hold', { HF_ENDPOINT: 'http://me:secret@127.0.0.1:0' }],
  ])('is refused with "%s", and no secret is shown', async (message, env) => {
    const shown = `${await openWeights(env).catch((error) => error.message)}${said}`;
    expect(shown).toContain(message);
    expect(shown).not.toContain('secret');
  });
});

describe('a busy hub', () => {
  const refuse = (times, status = 429, seconds = '0') => {
    hub.refusals = Array(times).fill([status, { 'retry-after': seconds }]);
  };

  test('is waited out, for the listing and for a file', async () => {
    refuse(5);
    const files = await list();
    refuse(1, 503);
    await files.open(WEIGHTS);
    expect(said.match(/HTTP \d+/g)).toEqual([...Array(5).fill('HTTP 429'), 'HTTP 503']);
  });

  test('is given up on after five more tries, or at once if it asks for an hour', async () => {
    refuse(7);
    await expect(list()).rejects.toThrow('answered with HTTP 429');
    expect(hub.refusals).toHaveLength(1);
    refuse(1, 429, '3600');
    await expect(list()).rejects.toThrow('answered with HTTP 429');
  });

  test('is not waited for if the model is in the cache', async () => {
    await openWeights();
    refuse(1, 429, '300');
    await openWeights();
    expect([hub.refusals, hub.fetched, said]).toEqual([[], [WEIGHTS], '']);
  });

  test.each([
    [{ ratelimit: '"api";r=0;t=55', 'retry-after': '7' }, 56],
    [{ ratelimit: '"api";r=9;t=55', 'retry-after': '7' }, 7],
    [{ 'retry-after': 'soon' }, 1],
  ])('that sends %j gets %i s, which a cancel cuts short', async (headers, seconds) => {
    hub.refusals = [[429, headers]];
    const cancel = new AbortController();
    const onWait = (notice) => cancel.abort(new Error(notice));
    await expect(fetchFrom({ hubUrl: hub.url, onWait }, hub.url, { signal: cancel.signal })).rejects.toThrow(
      `again in ${seconds} s`,
    );
  });
});
