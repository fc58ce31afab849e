import { afterAll, describe, expect, test } from 'vitest';
import { readCompletion } from '../../../src/tools/probe/client';
import { REQUEST_BUDGET } from '../../../src/tools/probe/http';
import { probe } from '../../../src/tools/probe/probe';
import answers from '../../cases/sglang-answers.json';
import { closeStandIns, standIn } from './stand-in';

afterAll(closeStandIns);

/** Told the sizes as flags give them, unless `options` says otherwise. */
async function probeOf(settings, options = {}) {
  const server = await standIn(settings);
  const [prefill, decode] = server.infos;
  const sizes = {
    contextTokens: prefill.context_length,
    prefillPoolTokens: prefill.max_total_num_tokens,
    decodePoolTokens: decode.max_total_num_tokens,
    ...options.sizes,
  };
  const result = await probe({
    url: new URL(server.url),
    keys: {},
    seed: 1,
    workers: [],
    timeoutMs: 30_000,
    checks: ['over-length'],
    ...options,
    sizes,
  });
  const checks = Object.fromEntries(result.checks.map(({ name, outcome, detail }) => [name, `${outcome}: ${detail}`]));
  return { ...result, ...checks, seen: server.seen };
}
/** For a server that is meant to hang. */
const IMPATIENT = { timeoutMs: 3_000 };
const WITH_ABORTS = { checks: ['over-length', 'aborts'] };
const ABORTS = { checks: ['aborts'] };

describe.concurrent('what fails', () => {
  test('the bug, with a marker that crossed', async () => {
    const result = await probeOf({ fixed: false });
    expect(result).toMatchObject({ outcome: 'fail', 'over-length': expect.stringMatching(/got a 200.*came back/) });
    expect([result.crossed.length, result.seen.hung]).toEqual([1, []]);
  });

  test.each([
    ['says nothing', { choices: [{ text: '' }] }],
    ['counts only the placeholder', { choices: [{ text: 'x' }], usage: { prompt_tokens: 1 } }],
  ])('a 200 over the limit that %s', async (_name, body) => {
    const intercept = ({ tokens, send }) => tokens >= 506 && send(200, body);
    expect(await probeOf({ intercept })).toMatchObject({ outcome: 'fail', crossed: [] });
  });

  test.each([
    [
      'ends in an error',
      (response) =>
        response.end(`data: {"error": {"message": "maximum allowed length (506 tokens)", "code": 400}}\n\n`),
    ],
    ['never ends', () => undefined],
  ])('a stream of text over the limit that %s', async (_name, end) => {
    const intercept = ({ tokens, response }) => {
      if (tokens !== 506) return false;
      response.write('data: {"choices": [{"text": "stale"}]}\n\n');
      end(response);
      return true;
    };
    expect((await probeOf({ intercept }, IMPATIENT))['over-length']).toMatch(/^fail.*506 got a 200/);
  });

  test('a leak after a dropped connection, and one in a call to a tool', async () => {
    expect(
      (await probeOf({ fixed: false, intercept: ({ tokens, response }) => tokens === 506 && response.destroy() }))
        .crossed,
    ).toHaveLength(1);
    const call = (seen) => ({
      choices: [{ message: { tool_calls: [{ function: { arguments: seen.bodies[0].prompt } }] } }],
    });
    expect(
      (await probeOf({ intercept: ({ tokens, send, seen }) => tokens === 506 && send(200, call(seen)) })).crossed,
    ).toHaveLength(1);
  });

  test('an aborted request’s marker in the next reply', async () => {
    const result = await probeOf({ say: (_prompt, seen) => seen.aborted.at(-1) ?? '' }, WITH_ABORTS);
    expect(result.checks.map(({ outcome }) => outcome)).toEqual(['pass', 'pass', 'pass', 'fail']);
  });

  test('a reply that changes after each hang-up, and never without one', { tags: ['slow'] }, async () => {
    let answered = 0;
    const say = (_prompt, { aborted, bodies }) => {
      if (bodies.at(-1).max_tokens === 1 || answered === aborted.length) return 'steady';
      answered = aborted.length;
      return 'damaged';
    };
    expect((await probeOf({ say }, ABORTS)).aborts).toMatch(/^fail: In 7 of the \d+ races/);
  });

  test('leaking 200s are kept through a later hang, and through the server’s end', { tags: ['slow'] }, async () => {
    const hanging = await probeOf(
      { fixed: false, intercept: ({ tokens }) => tokens === 748 },
      { ...IMPATIENT, ...WITH_ABORTS },
    );
    expect(hanging).toMatchObject({ outcome: 'fail', aborts: expect.stringMatching(/^pass/) });
    const intercept = ({ tokens, send, response }) =>
      tokens === 748 ? response.destroy() : tokens >= 506 && send(200, { choices: [{ text: '' }] });
    expect((await probeOf({ intercept })).outcome).toBe('fail');
  });
});

describe.concurrent('what passes', () => {
  test('the fix, though its model forgets every marker, with no key and no length that hangs', {
    tags: ['slow'],
  }, async () => {
    const { outcome, seen } = await probeOf({}, { checks: undefined });
    expect([outcome, seen.hung, [...seen.keys]]).toEqual(['pass', [], [undefined]]);
    expect(seen.aborted).not.toEqual([]);
  });

  test.each([
    ['large pages', { page: 64 }],
    ['a decode pool whose reserve leaves less than the context', { decodePool: 1_100 }],
  ])('the fix with %s', async (_name, settings) => {
    expect(await probeOf(settings)).toMatchObject({ outcome: 'pass', seen: { hung: [] } });
  });

  test('a rejection inside a stream’s 200, whose limit is prefill’s alone', async () => {
    expect((await probeOf({}, { extraBody: { stream: true } })).outcome).toBe('pass');
    const unknownDecode = { extraBody: { stream: true }, sizes: { decodePoolTokens: undefined } };
    expect((await probeOf({ fixed: false, decodePool: 512, reserve: 8 }, unknownDecode)).outcome).toBe('inconclusive');
  });

  test('prefill’s refusal of one length, though decode was quicker to refuse a longer one', async () => {
    const intercept = ({ tokens, send }) => tokens > 700 && send(400, { error: { code: 'decode_bad_request' } });
    expect((await probeOf({ intercept }))['over-length']).toMatch(/^pass.*1 prompt of 506/);
  });

  test('behind a gateway that forbids completions, redirects /server_info and wants max_completion_tokens', async () => {
    const statuses = { '/v1/completions': 403, '/server_info': 302 };
    const intercept = ({ request, body, send }) => {
      const status = statuses[request.url] ?? (body?.max_tokens && 400);
      if (body) body.max_tokens = body.max_completion_tokens;
      return status && send(status, {});
    };
    expect((await probeOf({ intercept }, { extraBody: { max_completion_tokens: 1 } })).outcome).toBe('pass');
  });

  test.each([
    ['refuses a prompt and reply that its pool cannot hold', {}],
    ['serves a prompt as long as its limit', { maxTokens: 1 }],
  ])('SGLang 1.0.1, which %s', async (_name, options) => {
    const bodyOf = (name) => answers.find((answer) => answer.name === `1.0.1: ${name}`).body;
    const intercept = ({ tokens, body, response, send }) => {
      const refuse = (name) => response.writeHead(400).end(bodyOf(name));
      if (tokens > 506) return refuse('over-length');
      if (tokens + body?.max_tokens > 512) return refuse('prompt and reply over the pool');
      return tokens === 506 ? send(200, { choices: [{ text: 'x' }] }) : tokens > 480 && refuse('in the last pages');
    };
    expect((await probeOf({ intercept }, { ...options, workers: [{ pageTokens: 16 }] }))['over-length']).toMatch(
      /^pass: A prompt of 478 tokens was served/,
    );
  });

  test('the cache check alone, with no sizes', async () => {
    const cached = new Set();
    const intercept = ({ request, body, tokens, send }) => {
      if (!body || tokens > 300) return body && send(400, { error: 'too long' });
      const key = `${request.headers.authorization} ${body.prompt}`;
      const usage = { prompt_tokens: tokens, prompt_tokens_details: { cached_tokens: cached.has(key) ? tokens : 0 } };
      cached.add(key);
      return send(200, { choices: [{ text: 'x' }], usage });
    };
    const sizes = { contextTokens: undefined, prefillPoolTokens: undefined, decodePoolTokens: undefined };
    const result = await probeOf({ intercept }, { checks: ['cache'], keys: { A: 'a', B: 'b' }, sizes });
    expect(result).toMatchObject({ outcome: 'pass', sizes: null, cache: expect.stringContaining('own repeats hit') });
  });

  test('after waiting out a 429', async () => {
    let refused = 0;
    const intercept = ({ seen, send }) =>
      seen.paths.length % 5 === 0 && ++refused && send(429, {}, { 'retry-after': '0.05' });
    expect((await probeOf({ intercept })).outcome).toBe('pass');
    expect(refused).toBeGreaterThan(3);
  });
});

describe.concurrent('what is inconclusive', () => {
  const limitedAt = (status, body) => ({
    fixed: false,
    intercept: ({ tokens, send }) => tokens >= 506 && send(status, body),
  });
  test.each([
    [
      'decode’s refusal, from two equally small pools',
      { fixed: false, decodePool: 512, reserve: 8 },
      { decodePoolTokens: undefined },
      'decode_bad_request',
    ],
    [
      'the same, with a wrong size for decode',
      { fixed: false, decodePool: 512, reserve: 8 },
      { decodePoolTokens: 4_096 },
      'decode_bad_request',
    ],
    ['a gateway’s refusal', limitedAt(400, { error: 'too long' }), {}, 'not known to be prefill’s own'],
    [
      'prefill’s refusal for the context',
      { fixed: false, context: 508 },
      { contextTokens: 1_024 },
      'refused for the context',
    ],
    [
      'an abort with no reason',
      limitedAt(200, { choices: [{ text: '', finish_reason: 'abort' }] }),
      {},
      'not known to be',
    ],
    ['a decode pool that would hang on every such length', { fixed: false, decodePool: 768 }, {}, 'decode would hang'],
    [
      'a prompt that was read after all',
      { prefillPool: 2_048, say: (prompt) => prompt.slice(-80) },
      { prefillPoolTokens: 512 },
      'was served',
    ],
  ])('%s', async (_name, settings, sizes, words) => {
    const result = await probeOf(settings, { sizes });
    expect(result).toMatchObject({
      outcome: 'inconclusive',
      'over-length': expect.stringContaining(words),
      seen: { hung: [] },
    });
  });

  test.each([
    [400, 'Failed to buffer the request body'],
    [413, 'too large'],
  ])('prefill’s %i that says “%s”', async (status, message) => {
    expect((await probeOf(limitedAt(status, { error: { code: 'prefill_bad_request', message } }))).outcome).toBe(
      'inconclusive',
    );
  });

  test('200s under a limit that the server itself gives, and for a prompt that was cut', async () => {
    const info = { disaggregation_mode: 'prefill', max_total_num_tokens: 2_048 };
    const intercept = ({ request, send }) => request.url === '/server_info' && send(200, info);
    const stale = { sizes: { prefillPoolTokens: 512 } };
    expect((await probeOf({ prefillPool: 2_048, intercept }, stale))['over-length']).toMatch(
      /^inconclusive.*at 506, and the server at 1,018/,
    );
    expect((await probeOf({ prefillPool: 900 }, stale))['over-length']).toMatch(
      /^inconclusive.*at 506, and the server at 894/,
    );
    const cut = limitedAt(200, { choices: [{ text: 'x' }], usage: { prompt_tokens: 400 } });
    expect((await probeOf(cut))['over-length']).toMatch(/^inconclusive.*counted as 400/);
  });

  test('a hang over the limit, which names the router, and is tried only twice', { tags: ['slow'] }, async () => {
    const result = await probeOf({ cancels: false }, { ...IMPATIENT, ...WITH_ABORTS });
    expect(result).toMatchObject({
      outcome: 'inconclusive',
      'over-length': expect.stringContaining('likely cause is the router'),
      aborts: expect.stringMatching(/^pass/),
    });
    expect(result.seen.hung).toHaveLength(2);
  });

  test('a prefill that refuses every long prompt', async () => {
    const intercept = ({ tokens, send }) => tokens > 300 && send(400, { error: { code: 'prefill_bad_request' } });
    expect((await probeOf({ intercept }))['over-length']).toMatch(/^inconclusive.*under it, got a 400/);
  });

  test('aborts, when no race could be tried', async () => {
    // It never serves the prompt that would be abandoned.
    const intercept = ({ body, seen, send }) =>
      body?.prompt.startsWith('Memo') &&
      seen.bodies.some((each) => each.prompt.split(' ').length > 500) &&
      send(503, {});
    expect((await probeOf({ intercept }, WITH_ABORTS)).aborts).toMatch(/^inconclusive: No race was tried/);
  });

  test.each([
    ['always', (_prompt, { bodies }) => `reply ${bodies.length}`, 'different or empty replies when undisturbed'],
    [
      'from the first hang-up on',
      (_prompt, { bodies, aborted }) => `reply ${aborted.length && bodies.length}`,
      'so did one with no hang-up',
    ],
  ])('aborts, where replies vary %s', async (_name, say, words) => {
    const result = await probeOf({ say }, ABORTS);
    expect(result).toMatchObject({ outcome: 'inconclusive', aborts: expect.stringContaining(words) });
  });

  test('aborts, where decode’s pool is too large to fill', async () => {
    const result = await probeOf({}, { ...ABORTS, sizes: { decodePoolTokens: 30_000 } });
    expect(result.aborts).toMatch(/^inconclusive.*cannot fill decode’s pool/);
  });

  test('a router that lists two prefill workers, and does not say which answered', async () => {
    const workers = ['prefill', 'prefill', 'decode'].map((type) => ({ worker_type: type }));
    const intercept = ({ request, send }) => request.url === '/workers' && send(200, { workers });
    expect((await probeOf({ intercept }))['over-length']).toMatch(/^inconclusive.*2 prefill workers/);
  });

  test('a pool too large for the budget, and a 429 that lasts', async () => {
    const large = await probeOf({ replyMs: 0 }, { sizes: { decodePoolTokens: 9_000_000 } });
    expect([large.wrap, large.seen.paths.length <= REQUEST_BUDGET]).toEqual([
      expect.stringContaining('cannot wrap'),
      true,
    ]);
    const intercept = ({ send, body }) => body && send(429, {}, { 'retry-after': '3600' });
    expect((await probeOf({ intercept })).control).toMatch(/^inconclusive.*429/);
  });
});

test.concurrent('it goes on past a hang in planting, with shorter prompts', { tags: ['slow'] }, async () => {
  const result = await probeOf(
    { fixed: false, decodePool: 640, reserve: 500 },
    { ...IMPATIENT, sizes: { decodePoolTokens: undefined } },
  );
  expect(result.wrap).toMatch(/^pass.*got no answer/);
  expect(result['over-length']).toContain('give --decode-pool');
});

test.concurrent('on an endpoint that serves only chat, it finds a marker in a model’s reasoning', async () => {
  const settings = { fixed: false, routes: ['/v1/chat/completions'], reasons: true, replyMs: 5 };
  const extraBody = { chat_template_kwargs: { thinking: true }, max_tokens: 1 };
  const result = await probeOf(settings, { extraBody });
  expect([result.outcome, result.crossed.length]).toEqual(['fail', 1]);
  expect(result.seen.bodies.every((body) => body.chat_template_kwargs.thinking)).toBe(true);
  expect((await probeOf(settings, { maxTokens: 20 })).crossed).toEqual([]);
  expect((await probeOf({ ...settings, fixed: true, replyMs: 30 })).outcome).toBe('pass');
});

test.concurrent('real SGLang’s answers are read for what they are', () => {
  const read = answers.map(({ name, status, headers, body }) => {
    const { refusal, ...completion } = readCompletion({ status, headers: headers, body });
    return [name, completion.status, refusal ?? completion.text.match(/\w+/g).slice(0, 2).join(' ')];
  });
  expect(read).toMatchObject([
    ['0.5.18: over-length, stream', 200, 'The vault'],
    ['0.5.18: over-length, chat', 200, 'The vault'],
    ['0.5.18: over-length, chat, stream', 200, 'O The'],
    ['0.5.18: at the context', 400, { by: 'decode', forContext: true }],
    ['0.5.18: at the context, stream', 400, { by: undefined, forContext: true }],
    ['0.5.18: over-length, stream, both reject', 400, { by: undefined, limitTokens: 1_018, forContext: false }],
    ['0.5.21: over-length 1', 400, { by: 'prefill', limitTokens: 570, forContext: false }],
    ['0.5.18-small-decode: length', 400, { by: 'decode', limitTokens: 762, forContext: false }],
    ['1.0.1: in the last pages', 400, { by: 'prefill', limitTokens: 481 }],
    ['1.0.1: prompt and reply over the pool', 400, { by: 'prefill', capacityTokens: 512 }],
    ['1.0.1: over-length', 400, { by: 'prefill', limitTokens: 507, forContext: false }],
  ]);
});
