// The simulator's side of a comparison.

import { remembered } from '../../src/base/collections';
import { textPieces } from '../../src/base/text-pieces';
import { fromRanges } from '../../src/protocol/pages';
import { openRealModel } from '../support/recording';
import { laneOn, planOn, withoutReference } from '../support/trained';

export { drawScenario, PATIENCE_MS } from './draw';

const models = new Map();
const modelFor = ({ model }) => remembered(models, model, () => openRealModel(model));

/** What to send, with the filler spelt out. */
export async function messagesOf(scenario) {
  const model = await modelFor(scenario);
  return planOn(model, scenario).requests.map(({ tokens, typed, maxTokens }) => ({
    content: textPieces(
      Array.from(tokens.subarray(typed.position, typed.position + typed.count), model.tokenizer.bytesOf),
    ).join(''),
    maxTokens,
  }));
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
export function answerOf({ status, pieces, promptTokens, tokens, roomTokens }) {
  if (status === 200)
    return { status, promptTokens, outputTokens: Math.min(tokens.length, roomTokens), text: pieces.join('') };
  return status === 499 || status === null ? { status: null } : { status };
}

export async function simulate(scenario) {
  const { requests, events } = await laneOn(withoutReference(await modelFor(scenario)), scenario);
  return {
    answers: requests.map(answerOf),
    stopped: requests.map(({ stopped }) => stopped),
    verdicts: requests.map(({ verdict }) => verdict),
    pages: pagesOf(events),
  };
}
