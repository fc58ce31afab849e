// Scenarios by seed, each a few chat requests in turn and then one that is over prefill's limit.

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
