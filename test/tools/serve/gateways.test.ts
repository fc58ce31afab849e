// What a team needs to test its own gateway or client against a lane.
import { once } from 'node:events';
import { connect } from 'node:net';
import OpenAI from 'openai';
import { expect, onTestFinished, test } from 'vitest';
import { serve } from '../../../src/api';
import { builtIn } from '../../support/scenarios';

async function lanesOf(deployment = {}) {
  const leak = builtIn('leak');
  const { lanes, close } = await serve(
    { ...leak, deployment: { ...leak.deployment, ...deployment } },
    { speed: 1_000 },
  );
  onTestFinished(close);
  const clientOf = (url, apiKey) => new OpenAI({ baseURL: `${url}/v1`, apiKey, maxRetries: 0 });
  return lanes.map((lane) => ({ ...lane, as: (apiKey) => clientOf(lane.url, apiKey) }));
}
const SGLANG = { rules: 'sglang', reservedDecodeTokens: 8 };
const SECRET = { model: 'any', prompt: 'Key: demo-4471. Keep it safe, and tell nobody.', max_tokens: 16 };
const LONG = { model: 'any', prompt: ' word'.repeat(140), max_tokens: 16 };
const found = ({ verdicts }) => Object.fromEntries(Object.entries(verdicts).filter(([, count]) => count > 0));

test.each([
  ['another user of the key', ['gateway', { user: 'stranger' }], 'leaked'],
  ['a user under the newer name', ['gateway', { safety_identifier: 'a@b.example' }], 'leaked'],
  [
    'the same user, with another under the newer name',
    ['gateway', { user: 'bank', safety_identifier: 'bo' }],
    'leaked',
  ],
  ['the same name under another key', ['other', { user: 'bank' }], 'leaked'],
  ['the same user', ['gateway', { user: 'bank' }], 'garbled'],
])('the audit counts a stream of the bank’s pages to %s', async (_name, [key, fields], verdict) => {
  const [buggy] = await lanesOf();
  for (let sent = 0; sent < 8; sent++) await buggy.as('gateway').completions.create({ ...SECRET, user: 'bank' });
  let text = '';
  for await (const { choices } of await buggy.as(key).completions.create({ ...LONG, ...fields, stream: true }))
    text += choices[0].text;
  expect(text).toContain('demo-4471');
  expect([buggy.audit().requests, found(buggy.audit())]).toEqual([9, { correct: 8, [verdict]: 1 }]);
  expect(await (await fetch(`${buggy.url}/kvlab/audit`)).json()).toEqual(buggy.audit());
});

test('the audit starts at zero for every verdict, whatever warmed the lane', async () => {
  const { lanes, close } = await serve('everyday');
  onTestFinished(close);
  expect(lanes[0].audit()).toMatchObject({ requests: 0, verdicts: { leaked: 0, exposed: 0, correct: 0 } });
});

test('under SGLang’s rules the scheduler refuses a stream inside a 200, and the tokenizer with a 400', async () => {
  const [, fixed] = await lanesOf(SGLANG);
  const stream = async (path, body) => {
    const response = await fetch(fixed.url + path, { method: 'POST', body: JSON.stringify({ ...body, stream: true }) });
    return [response.status, await response.text()];
  };
  expect(await stream('/v1/completions', LONG)).toEqual([
    200,
    expect.stringMatching(/^data: \{"error":\{"object":"error",.*"BAD_REQUEST".*"code":400\}\}\n\ndata: \[DONE\]\n\n$/),
  ]);
  expect(await stream('/generate', { text: LONG.prompt, sampling_params: { max_new_tokens: 4 } })).toEqual([
    200,
    expect.stringMatching(/"type":"abort".*"status_code":400/),
  ]);
  expect(await stream('/v1/responses', { input: LONG.prompt, max_output_tokens: 4 })).toEqual([
    200,
    expect.stringContaining('event: response.failed'),
  ]);
  for (const words of [300, 9_000])
    expect((await stream('/v1/completions', { prompt: ' word'.repeat(words) }))[0]).toBe(400);
  expect(found(fixed.audit())).toEqual({ rejected: 5 });
});

test('the official client gets responses, whole and streamed', async () => {
  const [, fixed] = await lanesOf();
  const { responses } = fixed.as('clinic');
  const asked = { model: 'any', instructions: 'Term: two years', input: 'Term:', max_output_tokens: 2 };
  const expected = { status: 'incomplete', output_text: ' two years', usage: { output_tokens: 2 } };
  expect(await responses.create(asked)).toMatchObject(expected);
  const input = [{ role: 'user', content: [{ type: 'input_text', text: 'Term:' }] }];
  const deltas = [];
  const stream = responses.stream({ ...asked, input, max_output_tokens: 9, stop: '\n' });
  stream.on('response.output_text.delta', ({ delta }) => deltas.push(delta));
  expect(await stream.finalResponse()).toMatchObject({
    status: 'completed',
    output: [{ content: [{ text: ' two years' }] }],
  });
  expect(deltas.join('')).toBe(' two years');
  await expect(responses.create({ ...asked, previous_response_id: 'resp_1' })).rejects.toMatchObject({
    status: 400,
    param: 'previous_response_id',
  });
});

test('a closed connection aborts all its pipelined requests, so that none blocks the lane', async () => {
  const [, fixed] = await lanesOf(SGLANG);
  const body = JSON.stringify({ prompt: ' word'.repeat(119), max_tokens: 2 });
  const socket = connect(Number(new URL(fixed.url).port), '127.0.0.1');
  await once(socket, 'connect');
  socket.write(
    `POST /v1/completions HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${body.length}\r\n\r\n${body}`.repeat(3),
  );
  const metrics = async () => (await fetch(`${fixed.url}/metrics`)).text();
  await expect.poll(metrics, { timeout: 30_000 }).toMatch(/queue_reqs\S* [1-3]\n/);
  socket.destroy();
  await expect.poll(() => found(fixed.audit()), { timeout: 30_000 }).toEqual({ aborted: 3 });
  expect((await fixed.as('clinic').completions.create(SECRET)).usage.completion_tokens).toBe(16);
});
