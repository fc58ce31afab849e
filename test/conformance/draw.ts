// Scenarios by seed, for the simulator and SGLang to answer alike.

import { pick, seededRandom } from '../../src/base/random';
import { USUAL_MODEL } from '../../src/protocol/models';
import { inventMessage } from '../../src/scenario/messages';

const PAGE_SIZES = [1, 2, 4, 8, 16, 32];
/** Every client gives up after this long, here and in the simulation. So a hang is compared like any other answer. */
export const PATIENCE_MS = 30_000;

/** Lengths at and beside each edge. They are worked out here again, so that a mistake in the rules cannot hide its own case. */
const ODD_REQUESTS = {
  none: () => undefined,
  'longest that prefill schedules': ({ prefill, page }) => prefill - page - 2,
  'shortest that hangs on prefill': ({ prefill, page }) => prefill - page - 1,
  'shortest that hangs on decode': ({ decode, reserve }) => decode - reserve + 1,
  'over decode’s limit': ({ decode }, random) => decode - 6 + random(3),
  'over the context': ({ context }) => context - 2,
  'an earlier leak': ({ prefill }, random) => prefill - 6 + random(20),
};

/** A few chat requests in turn, and then one that is over prefill's limit. */
export function drawScenario(seed, index) {
  const random = seededRandom(seed, index);
  const page = PAGE_SIZES[index % PAGE_SIZES.length];
  const [prefill, decode] = [pick(random, [96, 128]), pick(random, [160, 192, 224])];
  const sizes = { page, prefill, decode, context: decode + pick(random, [32, 64]), reserve: pick(random, [8, 16]) };
  const [oddity, lengthOf] = Object.entries(ODD_REQUESTS)[index % Object.keys(ODD_REQUESTS).length];
  const request = (id, prompt, maxTokens, padToTokens) => ({
    id,
    tenant: id,
    prompt,
    maxTokens,
    padToTokens,
    faults: [{ kind: 'disconnect', afterMs: PATIENCE_MS }],
  });
  const requests = Array.from({ length: 2 + random(2) }, (_, at) =>
    request(`chat-${at + 1}`, inventMessage(random), 6 + random(20)),
  );
  const oddLength = lengthOf(sizes, random);
  if (oddLength) requests.splice(1 + random(2), 0, request('odd', '\nTranslate this.', 8, oddLength));
  const longest = decode - Math.max(sizes.reserve, 7);
  requests.push(request('long', '\nSummarise this contract.', 24, prefill - 6 + random(longest - prefill + 7)));
  return {
    version: 1,
    title: `Seed ${seed}, number ${index + 1}: pages of ${page}; ${oddity}`,
    model: USUAL_MODEL.id,
    seed: index,
    deployment: {
      contextTokens: sizes.context,
      pageTokens: page,
      prefillPoolTokens: prefill,
      decodePoolTokens: decode,
      chunkTokens: pick(random, [32, 2_048]),
      rules: 'sglang',
      reservedDecodeTokens: sizes.reserve,
    },
    requests,
    lanes: [{ name: 'buggy', rejection: 'placeholder' }],
  };
}

const OPENINGS = [
  'You work for a small bakery, and you answer questions about orders, prices and opening hours.',
  'You work for a dental clinic, and you help patients to book, move or cancel their appointments.',
  'You work for a ferry company. Be brief.',
  'You sell bicycles.',
];
const QUESTIONS = [
  'What time do you open on Sunday?',
  'What time do you close?',
  'Who do I call if I am going to be late?',
  'Can I change the booking that I made last week, or must I cancel it and book again?',
];

/** Prompts that share their openings, on a prefill pool that holds only a few of them. */
export function drawCacheScenario(seed, index) {
  const random = seededRandom(seed, 1_000 + index);
  const pageTokens = [8, 4, 1, 16, 2][index % 5];
  const requests = Array.from({ length: 24 }, (_, at) => ({
    id: `chat-${at + 1}`,
    tenant: 'shop',
    prompt: `${pick(random, OPENINGS)} ${pick(random, QUESTIONS)}`,
    maxTokens: 2,
  }));
  return {
    version: 1,
    title: `Seed ${seed}, cache ${index + 1}: pages of ${pageTokens}`,
    model: USUAL_MODEL.id,
    deployment: {
      contextTokens: 192,
      pageTokens,
      prefillPoolTokens: pick(random, [112, 128, 160]),
      decodePoolTokens: 192,
      chunkTokens: index % 2 === 0 ? 2_048 : 32,
      rules: 'sglang',
      reservedDecodeTokens: 8,
      prefixCache: true,
    },
    requests,
    lanes: [{ name: 'buggy', rejection: 'placeholder' }],
  };
}

const STORIES = [
  'Tell me a bedtime story about a lighthouse keeper and the gull that visits her every morning.',
  'Explain how bread rises, step by step, for a child who has never baked.',
  'Describe a walk through a pine forest in winter, in a long paragraph.',
  'Write a long thank-you speech for the volunteers of a village library.',
];
/** Until `landingAfter` says when, the write lands only once the second reply is over. */
export const LONG_DELAY_MS = 10_000;

/** An abort on one prefill worker, and then a request on the other that cannot keep clear of its pages on decode. */
export function drawLateWrite(seed, index) {
  const random = seededRandom(seed, 2_000 + index);
  const pageTokens = [8, 4, 16][index % 3];
  const faults = [
    { kind: 'delay', what: 'pages', byMs: LONG_DELAY_MS },
    { kind: 'disconnect', afterMs: 20 },
  ];
  const scenario = {
    version: 1,
    title: `Seed ${seed}, late write ${index + 1}: pages of ${pageTokens}`,
    model: USUAL_MODEL.id,
    deployment: {
      contextTokens: 128,
      pageTokens,
      prefillPoolTokens: 192,
      decodePoolTokens: pageTokens === 16 ? 112 : 96,
      chunkTokens: 2_048,
      rules: 'sglang',
      reservedDecodeTokens: 8,
      prefillWorkers: [{}, {}],
    },
    requests: [
      { id: 'first', tenant: 'first', prompt: inventMessage(random), maxTokens: 8, at: 0, prefillWorker: 1, faults },
      { id: 'second', tenant: 'second', prompt: pick(random, STORIES), maxTokens: 36, at: 40, prefillWorker: 0 },
    ],
    lanes: [{ name: 'buggy', rejection: 'placeholder' }],
  };
  return { scenario, afterTokens: 2 + random(14) };
}
