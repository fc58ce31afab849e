// The simulator's side of a comparison.

import { remembered } from '../../src/base/collections';
import { textPieces } from '../../src/base/text-pieces';
import { symbolicBackend } from '../../src/kv/host/store';
import { fromRanges } from '../../src/protocol/pages';
import { openRealModel } from '../support/recording';
import { laneOn, planOn, withoutReference } from '../support/trained';
import { LONG_DELAY_MS } from './draw';

export * from './draw';

const models = new Map();
const modelFor = ({ model }) => remembered(models, model, () => openRealModel(model));

/** What to send, with the filler spelt out. */
export async function messagesOf(scenario) {
  const model = await modelFor(scenario);
  return planOn(model, scenario).requests.map(({ tokens, typed, maxTokens }) => ({
    content: textPieces(
      Array.from(tokens.subarray(typed.position, typed.position + typed.count), model.tokenizer.bytesOf),
    ).join(''),
    tokens: Array.from(tokens),
    maxTokens,
  }));
}

/** The late write's scenario, with the write timed to land when the second reply has this many tokens. */
export async function landingAfter(scenario, tokens) {
  if (tokens === 0) return scenario;
  const { events } = await laneOn(await modelFor(scenario), scenario, symbolicBackend);
  const timesOf = (is) => events.filter(is).map(({ atMs }) => atMs);
  const tokensMs = timesOf(({ kind }) => kind === 'started' || kind === 'decoded');
  const [landedMs] = timesOf(({ kind, request }) => kind === 'landed' && request === 0);
  const timed = structuredClone(scenario);
  timed.requests[0].faults[0].byMs = LONG_DELAY_MS - landedMs + tokensMs[tokens - 1] + 1;
  return timed;
}

/** Every page that the workers handed out, in order. With the same weights, these decide every token. */
export function pagesOf(events) {
  const given = (worker) => events.filter((event) => event.kind === 'allocated' && event.worker === worker);
  return ['prefill', 'decode'].map((worker) =>
    given(worker)
      .flatMap(({ pages }) => fromRanges(pages))
      .join(' '),
  );
}

/** In the form that send.js gives. A client that gave up has no status. */
export function answerOf({ status, pieces, promptTokens, cachedTokens, tokens, roomTokens }) {
  if (status !== 200) return status === 499 || status === null ? { status: null } : { status };
  const outputTokens = Math.min(tokens.length, roomTokens);
  return { status, promptTokens, outputTokens, text: pieces.join(''), ...(cachedTokens > 0 && { cachedTokens }) };
}

export { openGpuBackend } from '../../src/kv/webgpu/backend';

export async function simulate(scenario, backend = undefined) {
  const { requests, events } = await laneOn(withoutReference(await modelFor(scenario)), scenario, backend);
  return {
    answers: requests.map(answerOf),
    stopped: requests.map(({ stopped }) => stopped),
    verdicts: requests.map(({ verdict }) => verdict),
    pages: pagesOf(events),
  };
}
