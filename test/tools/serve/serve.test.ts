import { execSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import OpenAI from 'openai';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { SERVER_LIMITS } from '../../../src/tools/serve/body-reader';
import { kvlab, saved, serveLanes } from '../../support/command';
import { builtIn } from '../../support/scenarios';

let server: Awaited<ReturnType<typeof serveLanes>>;
beforeAll(async () => {
  server = await serveLanes('leak');
});
afterAll(() => server?.stop());

const client = (lane, apiKey = 'clinic', urls = server.urls) =>
  new OpenAI({ baseURL: `${urls[lane]}/v1`, apiKey, maxRetries: 0 });
const NOTE = { model: 'any', prompt: 'Code: 77 é😀 END more\nCode:', stop: ' END m' };
const LONG = { model: 'any', prompt: ' the'.repeat(135), max_tokens: 8 };
const logged = (text, from = server) => expect.poll(() => from.output, { timeout: 30_000 }).toContain(text);

test('the curl lines that it prints show the leak, and then the fix', () => {
  const lines = server.output.split('\n').filter((line) => line.includes('curl '));
  const replies = lines.map((line) =>
    JSON.parse(execSync(line, { encoding: 'utf8', env: { PATH: process.env.PATH } })),
  );
  expect(replies[2]).toMatchObject({
    choices: [{ text: expect.stringContaining('sk-demo-Q7f2xLm9') }],
    usage: { prompt_tokens: 136 },
  });
  expect(replies[5].error.code).toBe('prefill_bad_request');
});

test.each([
  ['host-salt', 'revealed'],
  ['wrong-adapter', 'exposed'],
  ['image-id', 'leaked'],
])('the curl lines of %s carry its salts, adapters and images', async (name, harm) => {
  const served = await serveLanes(name);
  try {
    const lines = served.output.split('\n').filter((line) => line.includes('curl '));
    for (const line of lines) execSync(line, { env: { PATH: process.env.PATH } });
    const verdicts = () => Array.from(served.output.matchAll(/^(\w+): .* 200 (\w+)/gm), (each) => each.slice(1));
    await expect.poll(() => verdicts().length).toBe(lines.length);
    expect(verdicts().filter(([, verdict]) => verdict !== 'correct')).toEqual([['buggy', harm]]);
  } finally {
    await served.stop();
  }
});

test('the official client gets completions, whole and streamed, with usage', async () => {
  const whole = await client('fixed').completions.create(NOTE);
  expect(whole.choices).toMatchObject([{ text: ' 77 é😀', finish_reason: 'stop' }]);
  const chunks = [];
  for await (const chunk of await client('fixed').completions.create({
    ...NOTE,
    stream: true,
    stream_options: { include_usage: true },
  }))
    chunks.push(chunk);
  expect(chunks.length).toBeGreaterThan(3);
  expect(chunks.map((chunk) => chunk.choices[0]?.text ?? '').join('')).toBe(whole.choices[0].text);
  expect(chunks.at(-1).usage).toEqual(whole.usage);
});

test('and chat completions, and the model', async () => {
  const chat = {
    model: 'any',
    max_completion_tokens: 2,
    messages: [
      { role: 'system', content: 'Term: two years' },
      { role: 'user', content: [{ type: 'text', text: 'Term:' }] },
    ],
  };
  const expected = [{ message: { role: 'assistant', content: ' two years' }, finish_reason: 'length' }];
  expect((await client('buggy').chat.completions.create(chat)).choices).toMatchObject(expected);
  expect((await client('buggy').chat.completions.stream(chat).finalChatCompletion()).choices).toMatchObject(expected);
  expect((await client('buggy').models.list()).data).toMatchObject([{ max_model_len: 192 }]);
});

test('a rejection is a 400 in OpenAI’s shape, streamed or not', async () => {
  for (const stream of [false, true]) {
    await expect(client('fixed').completions.create({ ...LONG, stream })).rejects.toMatchObject({
      status: 400,
      type: 'invalid_request_error',
      code: 'prefill_bad_request',
    });
  }
  const { headers } = await client('fixed')
    .completions.create(LONG)
    .catch((error) => error);
  expect(headers.get('x-smg-error-code')).toBe('prefill_bad_request');
});

test.each([
  [400, 'invalid_json', { body: '{' }],
  [400, 'invalid_value', { body: '{"prompt":"a","max_tokens":0}' }],
  [413, 'request_too_large', { body: JSON.stringify({ prompt: 'a'.repeat(3e6) }) }],
  [405, 'method_not_allowed', { method: 'GET' }],
])('bad input gets a %i %s', async (status, code, change) => {
  const response = await fetch(`${server.urls.buggy}/v1/completions`, {
    method: 'POST',
    headers: { authorization: 'Bearer a' },
    ...change,
  });
  expect([response.status, (await response.json()).error.code]).toEqual([status, code]);
});

test('a dropped connection is an abort, and what looks like a real key is never logged', async () => {
  const stream = await client('fixed', 'sk-invented-key').completions.create({
    model: 'any',
    prompt: 'a b a',
    max_tokens: 180,
    stream: true,
  });
  for await (const _ of stream) break;
  await logged('499 aborted');
  expect(server.output).not.toContain('invented');
  // It had been promised nearly the whole pool, so this is served only if that was given back.
  expect((await client('fixed').completions.create({ ...LONG, prompt: ' the'.repeat(100) })).usage.prompt_tokens).toBe(
    101,
  );
});

test('its /server_info reads as the deployment that it is', async () => {
  const { code, stdout } = await kvlab([
    'check',
    saved('info.json', await (await fetch(`${server.urls.buggy}/server_info`)).text()),
    '--json',
  ]);
  expect([code, JSON.parse(stdout).findings[0].promptTokens]).toEqual([1, { from: 122, to: 185 }]);
});

test('a full queue gets a 429, and empties when its clients leave', async () => {
  const stalled = builtIn('leak');
  stalled.requests[0].faults = [{ kind: 'slow-transfer', msPerPage: 600_000 }];
  const slow = await serveLanes(saved('stalled.json', stalled));
  onTestFinished(slow.stop);
  const hangUp = new AbortController();
  const calls = Array.from({ length: SERVER_LIMITS.openRequests + 1 }, () =>
    client('fixed', 'clinic', slow.urls)
      .completions.create(NOTE, { signal: AbortSignal.any([hangUp.signal]) })
      .catch((error) => error),
  );
  expect(await Promise.race(calls)).toMatchObject({ status: 429, code: 'queue_full' });
  hangUp.abort();
  await expect
    .poll(() => slow.output.match(/499 aborted/g)?.length, { timeout: 30_000 })
    .toBe(SERVER_LIMITS.openRequests);
});

test('a port in use is named, and no lane is left listening', async () => {
  const taken = createServer();
  await once(taken.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void taken.close());
  const { code, stderr } = await kvlab(['serve', '--port', String(taken.address().port - 1)]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('it is in use')]);
});
