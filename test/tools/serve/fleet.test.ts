import { afterAll, beforeAll, expect, test } from 'vitest';
import { serve } from '../../../src/api';
import { kvlab, saved, serveLanes } from '../../support/command';
import { builtIn } from '../../support/scenarios';

const small = (length, odd) => Array.from({ length }, (_, index) => ({ poolTokens: 128, ...(index === 4 && odd) }));
const LANES = [
  { name: 'small-node', rejection: 'placeholder' },
  {
    name: 'cache',
    rejection: 'at-admission',
    deployment: { prefixCache: true, routing: 'cache-aware', transfer: 'pull' },
  },
  {
    name: 'one-unpatched',
    rejection: 'at-admission',
    deployment: { routing: 'cache-aware', prefillWorkers: small(7, { rejection: 'placeholder' }) },
  },
];

let server: Awaited<ReturnType<typeof serveLanes>>;
beforeAll(async () => {
  server = await serveLanes(saved('fleet.json', { ...builtIn('one-small-node'), lanes: LANES }), '--speed', '1000');
});
afterAll(() => server?.stop());

const post = (lane, body, headers = {}) =>
  fetch(`${server.urls[lane]}/v1/completions`, {
    method: 'POST',
    headers,
    body: JSON.stringify({ max_tokens: 2, ...body }),
  });

test('a header pins a request, and another says where it went', async () => {
  const via = async (worker) => {
    const { status, headers } = await post(
      'small-node',
      { prompt: ' the'.repeat(130) },
      { 'x-kvlab-prefill-worker': worker },
    );
    return [status, headers.get('x-kvlab-prefill-worker'), headers.get('x-kvlab-verdict') === 'correct'];
  };
  expect([await via('1'), await via('2'), await via('3')]).toEqual([
    [200, '1', true],
    [200, '2', false],
    [400, null, false],
  ]);
});

test('a hit shows in the usage and the verdict, and a client’s own salt keeps its prefix apart', async () => {
  const ask = async (tenant, cache_salt) => {
    const response = await post(
      'cache',
      { prompt: ' one two'.repeat(10), cache_salt },
      { authorization: `Bearer ${tenant}` },
    );
    return `${(await response.json()).usage.prompt_tokens_details?.cached_tokens ?? 0} ${response.headers.get('x-kvlab-verdict')}`;
  };
  expect([
    await ask('clinic'),
    await ask('clinic'),
    await ask('bank'),
    await ask('bank', 1001),
    await ask('bank', 1001),
  ]).toEqual(['0 correct', '16 correct', '16 revealed', '0 correct', '16 correct']);
});

test('/server_info and /metrics give each worker once', async () => {
  const url = server.urls['small-node'];
  const info = await (await fetch(`${url}/server_info`)).json();
  expect([info.prefill, info.decode].map((list) => list.map((each) => each.max_total_num_tokens))).toEqual([
    [192, 192, 128],
    [192],
  ]);
  expect(await (await fetch(`${url}/metrics`)).text()).toMatch(/max_total_num_tokens\{.*worker="prefill-2"\} 128\n/);
});

test.each([
  ['one-unpatched', 1, 'got a 200'],
  ['small-node', 3, 'cannot choose'],
])('the probe never passes %s', async (lane, code, words) => {
  expect(
    await kvlab(['probe', '--url', server.urls[lane], '--seed', '1', '--checks', 'over-length', '--json']),
  ).toMatchObject({
    code,
    stdout: expect.stringContaining(words),
  });
});

test('a client names its adapter and its image, and the audit judges the hit', async ({ onTestFinished }) => {
  const scenario = builtIn('wrong-adapter');
  scenario.lanes[0].bugs.push('key-trusts-image-id');
  const { lanes, close } = await serve(scenario, { speed: 1_000 });
  onTestFinished(close);
  const verdictsOn = async ({ url }) => {
    const verdicts = [];
    const image = { kvlab_image: { id: 'scan', tokens: 15 } };
    for (const [word, more] of [
      ['red', { model: 'books' }],
      ['red', { lora_path: 'books' }],
      ['red', { model: 'kv-leak-lab:books' }],
      ['red', { model: 'anything' }],
      ['blue', image],
      ['green', image],
    ]) {
      const body = JSON.stringify({ prompt: ` ${word}`.repeat(16), max_tokens: 2, user: 'shop', ...more });
      const answer = await fetch(`${url}/v1/completions`, {
        method: 'POST',
        headers: { authorization: 'Bearer k' },
        body,
      });
      verdicts.push(
        `${answer.headers.get('x-kvlab-verdict')} ${(await answer.json()).usage.prompt_tokens_details?.cached_tokens ?? 0}`,
      );
    }
    return verdicts.join(', ');
  };
  expect(await verdictsOn(lanes[0])).toBe('correct 0, correct 16, correct 16, garbled 16, correct 0, garbled 16');
  expect(await verdictsOn(lanes[1])).toBe('correct 0, correct 16, correct 16, correct 0, correct 0, correct 0');
  const { data } = await (await fetch(`${lanes[0].url}/v1/models`)).json();
  expect(data.map(({ id }) => id)).toEqual(['kv-leak-lab', 'books', 'toys']);
});
