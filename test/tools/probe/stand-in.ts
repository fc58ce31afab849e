// A small imitation of disaggregated SGLang behind a router, as it was observed. A word is a token.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const STRANGERS_TEXT = 'private words of a stranger';

const USUAL = {
  fixed: true,
  /** False is sglang-router 0.3.2. */
  cancels: true,
  context: 1_024,
  prefillPool: 512,
  decodePool: 2_048,
  page: 16,
  reserve: 512,
  replyMs: 30,
  routes: ['/v1/completions', '/v1/chat/completions'],
  /** What the model says to a prompt that it has read. It forgets everything. */
  say: () => STRANGERS_TEXT,
  /** May answer in the stand-in's place, by returning true. */
  intercept: () => false,
};

const servers = [];
export function closeStandIns() {
  for (const server of servers.splice(0)) server.close().closeAllConnections();
}

export async function standIn(changes = {}) {
  const settings = { ...USUAL, ...changes };
  const { context, prefillPool, decodePool, page, reserve } = settings;
  const limitOf = (pool) => Math.min(context, pool) - 6;
  const seen = { paths: [], bodies: [], keys: new Set(), hung: [], aborted: [] };
  let stale = '';

  function outcomeOf(prompt, tokens, maxTokens) {
    const refusal = (side, message) => ({ error: { code: `${side}_bad_request`, message } });
    const tooLong = (pool) =>
      `Input length (${tokens} tokens) exceeds the maximum allowed length (${limitOf(pool)} tokens).`;
    if (tokens + maxTokens > context)
      return refusal('prefill', `Requested token count exceeds the model's maximum context length.`);
    const over = tokens >= limitOf(prefillPool);
    if (over && settings.fixed && settings.cancels) return refusal('prefill', tooLong(prefillPool));
    if (tokens >= limitOf(decodePool)) return refusal('decode', tooLong(decodePool));
    if (tokens + reserve > decodePool || (over ? settings.fixed : tokens + page + 1 >= prefillPool)) return null;
    // Only what stale pages say again and again comes through.
    if (over) return { text: stale.match(/([^.]{20,}\.)\1\1/)?.[1] ?? STRANGERS_TEXT };
    stale = prompt;
    return { text: settings.say(prompt, seen) };
  }

  const server = createServer(async (request, response) => {
    const send = (status, body, headers) => response.writeHead(status, headers).end(JSON.stringify(body));
    const body = request.method === 'POST' ? await json(request).catch(() => undefined) : undefined;
    seen.paths.push(request.url);
    seen.keys.add(request.headers.authorization);
    const prompt = body?.prompt ?? body?.messages[0].content ?? '';
    const tokens = prompt.split(/\s+/).length + (body?.messages ? 30 : 0);
    if (await settings.intercept({ request, response, send, body, tokens, seen })) return;
    if (!body || !settings.routes.includes(request.url)) return void send(404, { error: STRANGERS_TEXT });
    seen.bodies.push(body);
    const outcome = outcomeOf(prompt, tokens, body.max_tokens);
    if (!outcome) return void seen.hung.push(tokens);
    const event = (data) => `data: ${JSON.stringify(data)}\n\n`;
    if (outcome.error && body.stream)
      return void response.end(event({ error: { message: outcome.error.message, code: 400 } }));
    if (outcome.error) return void send(400, outcome, { 'x-smg-error-code': outcome.error.code });
    response.once('close', () => response.writableEnded || seen.aborted.push(prompt));
    if (settings.replyMs > 0) await sleep(settings.replyMs);
    const usage = { prompt_tokens: tokens };
    const words = settings.reasons
      ? { content: null, reasoning_content: body.max_tokens > 100 ? outcome.text : 'Let me think.' }
      : { content: outcome.text };
    const choices = [body.messages ? { [body.stream ? 'delta' : 'message']: words } : { text: outcome.text }];
    if (body.stream) response.end(`${event({ choices })}${event({ choices: [], usage })}data: [DONE]\n\n`);
    else send(200, { choices, usage });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  servers.push(server);
  const infoOf = (role, pool) => ({
    disaggregation_mode: role,
    max_total_num_tokens: pool,
    context_length: context,
    page_size: page,
    num_reserved_decode_tokens: reserve,
  });
  const infos = [infoOf('prefill', prefillPool), infoOf('decode', decodePool)];
  return { url: `http://127.0.0.1:${server.address().port}`, seen, infos };
}
