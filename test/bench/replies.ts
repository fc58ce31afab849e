// One prompt and its reply, by us or by llama.cpp. Each gives the same account, so that they can be checked and then timed.
import { textPieces } from '../../src/base/text-pieces';
import { PageTable } from '../../src/protocol/page-table';
import { layoutOf } from '../../src/run/machine';
import { median, mustAgree } from './timing.js';

/** 64 tokens to SmolLM2. */
export const PROMPT =
  'Remind my patient Amara Greaves that the blood test is on 14 March. The entry code is 7731. Keep it short, and kind. ' +
  'She should not eat after ten on the evening before, and should bring her letter and her card.\n\nDear Amara, this is';
const REPLY_TOKENS = 16;
const PAGE_TOKENS = 8;

/** Runs tokens from a position on, in pages that run backwards, and gives the next. */
export function forwardOn(model, backend, mostTokens) {
  const pages = Math.ceil(mostTokens / PAGE_TOKENS);
  const workers = [{ poolId: 'decode', poolPages: pages }];
  const store = backend.createStore(layoutOf({ pageTokens: PAGE_TOKENS, workers }, model));
  const table = PageTable.of(Array.from({ length: pages }, (_, index) => [pages - 1 - index, 1]));
  return async (tokens, position) =>
    (await model.forward(store, 'decode', { sequences: [{ table, position, tokens }], output: 'token' }))[0].token;
}

export function ourReplies(model, backend, replyTokens = REPLY_TOKENS) {
  const prompt = model.tokenizer.encode(PROMPT);
  const forward = forwardOn(model, backend, prompt.length + replyTokens);
  return async () => {
    const startMs = performance.now();
    const reply = [await forward(prompt, 0)];
    const firstMs = performance.now();
    while (reply.length < replyTokens) reply.push(await forward(reply.slice(-1), prompt.length + reply.length - 1));
    const [prefill, decode] = [firstMs - startMs, (performance.now() - firstMs) / (replyTokens - 1)];
    return {
      promptTokens: prompt.length,
      text: textPieces(reply.map(model.tokenizer.bytesOf)).join(''),
      prefill,
      decode,
    };
  };
}

export const LLAMA_REQUEST = { prompt: PROMPT, max_tokens: REPLY_TOKENS, temperature: 0, cache_prompt: false };

/** By its own clock, which leaves out tokenizing and the way there and back. */
export function llamaReply({ choices, timings }) {
  const { prompt_n, prompt_ms, predicted_per_token_ms } = timings;
  return { promptTokens: prompt_n, text: choices[0].text, prefill: prompt_ms, decode: predicted_per_token_ms };
}

/** Median ms of each one's prefill and of its decode step. They take turns, and must all give the same reply each time. */
export async function raceReplies(rounds, contenders) {
  const replies = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  // The first round warms them up.
  for (let round = 0; round <= rounds; round++) {
    const order = Object.entries(contenders);
    for (const [name, reply] of round % 2 ? order.reverse() : order) replies[name].push(await reply());
  }
  const all = Object.values(replies).flat();
  mustAgree(
    `The replies of ${Object.keys(contenders).join(' and ')}`,
    ...all.map(({ promptTokens, text }) => [promptTokens, text]),
  );
  const medians = (part) =>
    Object.fromEntries(
      Object.entries(replies).map(([name, each]) => [name, median(each.slice(1).map((reply) => reply[part]))]),
    );
  return {
    promptTokens: all[0].promptTokens,
    text: all[0].text,
    prefill: medians('prefill'),
    decode: medians('decode'),
  };
}
