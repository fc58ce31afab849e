import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { copyTokenizer } from '../../../src/models/copy/tokenizer';
import { tokensOf } from '../../../src/tools/serve/requests';
import { serveLanes, servePage } from '../../support/command';

let server: Awaited<ReturnType<typeof serveLanes>>;
beforeAll(async () => {
  server = await serveLanes('everyday', '--speed', '1000');
});
afterAll(() => server?.stop());

const post = (lane, path, body) => fetch(server.urls[lane] + path, { method: 'POST', body: JSON.stringify(body) });
const answerTo = async (...given) => (await post(...given)).json();
const NOTE = 'Term: two years\nTerm:';

test('an ordinary client, with no key and 1,024 tokens to fill, is served', async () => {
  const response = await post('fixed', '/v1/chat/completions', {
    messages: [{ role: 'user', content: 'Hello' }],
    max_tokens: 1_024,
  });
  expect([response.status, (await response.json()).usage.completion_tokens]).toEqual([200, 1_024]);
});

test('the router’s codes name the side that refused, and a leak between clients with no key is a leak', async () => {
  const codesFor = async (lane, words) => {
    const response = await post(lane, '/v1/completions', { prompt: ' the'.repeat(words), max_tokens: 2 });
    return [
      response.headers.get('x-smg-error-code'),
      (await response.json()).error?.code,
      response.headers.get('x-kvlab-verdict'),
    ];
  };
  expect(await codesFor('fixed', 9_000)).toEqual(['prefill_bad_request', 'prefill_bad_request', 'rejected']);
  for (const words of [16_379, 17_000, 200_000])
    expect(await codesFor('buggy', words)).toEqual(['decode_bad_request', 'decode_bad_request', 'rejected']);
  for (let sent = 0; sent < 10; sent++)
    await post('buggy', '/generate', { text: ' mine'.repeat(4_000), sampling_params: { max_new_tokens: 1 } });
  expect(await codesFor('buggy', 9_000)).toEqual([null, undefined, 'leaked']);
});

test('/tokenize gives ids that both kinds of route take in place of the text', async () => {
  const { tokens, count, max_model_len } = await answerTo('fixed', '/tokenize', { prompt: NOTE });
  expect([count, max_model_len]).toEqual([tokens.length, 16_384]);
  for (const prompt of [tokens, [tokens]])
    expect((await answerTo('fixed', '/v1/completions', { prompt, max_tokens: 2 })).choices[0].text).toBe(' two years');
  expect(
    await answerTo('fixed', '/generate', { input_ids: tokens, sampling_params: { max_new_tokens: 2 } }),
  ).toMatchObject({
    text: ' two years',
    output_ids: tokens.slice(3, 5),
    meta_info: { prompt_tokens: count, completion_tokens: 2, finish_reason: { type: 'length', length: 2 } },
  });
  const bare = await post('fixed', '/generate', { input_ids: [5, 9, 5, 7, 5] });
  expect(bare.headers.get('x-kvlab-verdict')).toBe('correct');
});

test('/generate streams all the text so far', async () => {
  const body = await (
    await post('fixed', '/generate', { text: NOTE, stream: true, sampling_params: { max_new_tokens: 2 } })
  ).text();
  const events = body
    .trim()
    .split('\n\n')
    .map((event) => event.slice('data: '.length));
  expect(events.pop()).toBe('[DONE]');
  expect(
    events.map((event) => JSON.parse(event)).map(({ text, meta_info }) => [text, meta_info.completion_tokens]),
  ).toEqual([
    [' two', 1],
    [' two years', 2],
    [' two years', 2],
  ]);
});

test.each([
  ['/generate', {}, 'must have one of text and input_ids'],
  ['/generate', { text: 'a', input_ids: [1] }, 'must have one of'],
  ['/generate', { input_ids: [] }, 'input_ids: is empty'],
  ['/generate', { input_ids: [50_258] }, 'has the id 50258'],
  ['/v1/completions', { prompt: [-1] }, 'has the id -1'],
  ['/v1/completions', { prompt: ['a', 'b'] }, 'Batches are not supported'],
])('%s refuses %j', async (path, body, message) => {
  expect((await answerTo('fixed', path, body)).error.message).toContain(message);
});

test('/metrics counts under SGLang’s names', async () => {
  const read = async (name) => {
    const page = await (await fetch(`${server.urls.fixed}/metrics`)).text();
    return Array.from(
      page.matchAll(new RegExp(`^sglang:${name}{engine_type="(\\w+)".*} (\\S+)$`, 'gm')),
      ([, role, value]) => [role, +value],
    );
  };
  const [[, before]] = await read('generation_tokens_total');
  await answerTo('fixed', '/generate', { text: NOTE, sampling_params: { max_new_tokens: 7 } });
  expect(await read('generation_tokens_total')).toEqual([['decode', before + 7]]);
  expect(await read('max_total_num_tokens')).toEqual([
    ['prefill', 8_192],
    ['decode', 32_768],
  ]);
});

test('other work goes on while a huge prompt is tokenized, and one far over the context is not read to its end', async () => {
  const words = Array.from({ length: 150_000 }, (_, index) => (index * 7_919).toString(36)).join(' ');
  let [turns, steps] = [0, 0];
  const timer = setInterval(() => turns++);
  onTestFinished(() => clearInterval(timer));
  expect((await tokensOf({ text: words }, copyTokenizer, 2 ** 20)).tokens.slice(1)).toEqual(
    copyTokenizer.encode(words),
  );
  expect(turns).toBeGreaterThan(0);
  function* encodeInSteps() {
    for (;;) yield [++steps];
  }
  expect([await tokensOf({ text: '' }, { ...copyTokenizer, encodeInSteps }, 100), steps]).toEqual([null, 101]);
});

const statusWith = (url, headers) =>
  new Promise((resolve, reject) => {
    request(url, { headers }, (response) => text(response).then(() => resolve(response.statusCode)))
      .on('error', reject)
      .end();
  });

test('serve and open refuse a foreign Host or Origin, and outlive any header', async () => {
  const page = await servePage();
  onTestFinished(page.stop);
  for (const url of [`${server.urls.fixed}/health`, page.url]) {
    const foreign = [
      { host: 'other.example' },
      { host: 'localhost.example' },
      { host: 'a@localhost' },
      { host: '[' },
      { host: '0.0.0.0.example' },
      { origin: 'https://other.example' },
      { origin: 'null' },
    ];
    for (const headers of foreign) expect([headers, await statusWith(url, headers)]).toEqual([headers, 403]);
    const odd = ['bytes=5-1', 'bytes=a-b', 'bytes=-', 'bytes=99999999999999999999-'].map((range) => ({ range }));
    const local = [
      { host: 'localhost:1' },
      { host: '0.0.0.0:1' },
      { origin: 'http://127.0.0.1:5173' },
      { 'if-none-match': '"', 'accept-encoding': 'br;q=' },
    ];
    for (const headers of [...odd, ...local]) expect([headers, await statusWith(url, headers)]).toEqual([headers, 200]);
  }
});
