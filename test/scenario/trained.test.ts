import { expect, test } from 'vitest';
import { textPieces } from '../../src/base/text-pieces';
import { checkScenario, planScenario } from '../../src/scenario/plan';
import { builtIn, oneLane } from '../support/scenarios';
import { openTiny } from '../support/tiny-llama';
import { planOn } from '../support/trained';

const tiny = await openTiny();
const textOf = (tokens) => textPieces(Array.from(tokens, tiny.tokenizer.bytesOf)).join('');

test('padToTokens is the whole length, with the filler inside the message', () => {
  const [request] = planOn(tiny, oneLane({}, [{ prompt: 'Sum it up.', padToTokens: 60 }])).requests;
  expect(request.tokens).toHaveLength(60);
  expect(textOf(request.tokens)).toMatch(/^<\|start\|> user:[a-z ]{30,}Sum it up\.<\|end\|><\|start\|> assistant$/);
  expect(request.typed).toEqual({ position: 3, count: 54 });
  expect(() => planOn(tiny, oneLane({}, [{ prompt: 'a', padToTokens: 6 }]))).toThrow(
    "is under the prompt's own 7 tokens",
  );
});

const trafficOf = (traffic, seed = 1) =>
  planOn(tiny, { ...oneLane({}, []), seed, traffic: { count: 30, tenants: ['a', 'b'], ...traffic } }).requests;

test('traffic is chat, by seed, and keeps to its lengths', () => {
  const sizes = { minTokens: 90, maxTokens: 300 };
  const requests = trafficOf(sizes);
  const texts = requests.map(({ tokens, typed, filler }) =>
    textOf(tokens.slice(filler.position + filler.count, typed.position + typed.count)),
  );
  for (const text of texts) expect(text).toMatch(/^[A-Z].*\d.*\.$/);
  expect(new Set(texts).size).toBe(30);
  expect(requests.filter(({ promptTokens }) => promptTokens < 90 || promptTokens > 300)).toEqual([]);
  expect(Math.max(...requests.map(({ promptTokens }) => promptTokens))).toBeGreaterThan(250);
  expect(trafficOf(sizes)).toEqual(requests);
  expect(trafficOf(sizes, 2)).not.toEqual(requests);
  expect(() => trafficOf({ minTokens: 10, maxTokens: 20 })).toThrow(
    'traffic.maxTokens: is too short for a chat request',
  );
});

test.each(['gpt2', '../x', 'a/..', 'a/b/c', 'a--b/c', 'https://example.com/a', '', 7])(
  '%j is no model’s name',
  (model) => {
    expect(() => checkScenario({ ...builtIn('leak'), model })).toThrow(/^model: must be "copy", or a Hugging Face id/);
  },
);

test('"copy" is the default, and what must run offline takes no other', () => {
  expect(planScenario({ ...builtIn('leak'), model: 'copy' }).requests).toEqual(planScenario(builtIn('leak')).requests);
  expect(() => planScenario(builtIn('real-leak'))).toThrow('model: must be "copy" here');
});
