import * as z from 'zod';
import { BUGS } from '../protocol/bugs';
import {
  CANARY_MODES,
  FULL_KEY_BITS,
  NO_DEFENCES,
  PAGE_TAG_MODES,
  REJECTIONS,
  ROUTINGS,
  RULE_NAMES,
  TRANSFERS,
  USUAL_LEASE_MS,
} from '../protocol/config';
import { FAULT_TIMINGS } from '../protocol/faults';
import { MESSAGE_KINDS } from '../protocol/messages';
import { MODEL_NAME, USUAL_MODEL } from '../protocol/models';
import { USUAL_RESERVED_TOKENS } from '../protocol/rules';
import { VERDICTS } from '../protocol/verdicts';
import { ROLES } from '../protocol/workers';
import { dictionary, expecting, flag, list, name, object, oneOf, text, whole } from './fields';
import { LIMITS, PAGE_SIZES, SCENARIO_VERSION, USUAL_CHUNK_TOKENS } from './limits';

const poolTokens = whole(LIMITS.minPoolTokens, LIMITS.poolTokens);
const chunkTokens = whole(1, LIMITS.poolTokens).describe('Most tokens that prefill computes in one turn.');
const timeMs = whole(0, LIMITS.timeMs);
const stopString = text(1, LIMITS.stopLength);
export const stopStrings = z.union([stopString, list(stopString, 0, 4)], {
  error: 'must be a non-empty text, or a list of up to 4.',
});

const sizes = {
  contextTokens: whole(LIMITS.minPoolTokens, LIMITS.contextTokens).describe('The advertised context window.'),
  pageTokens: oneOf(PAGE_SIZES).describe('Slots in a page.'),
  prefillPoolTokens: poolTokens.describe("Prefill's KV pool. Rounds down to whole pages."),
  decodePoolTokens: poolTokens.describe("Decode's KV pool. Rounds down to whole pages."),
};

const workers = list(
  object({
    name: name.optional().describe("What a trace's worker column calls it, for kvlab replay --fleet."),
    poolTokens: poolTokens.optional().describe("Its own pool, in place of its role's."),
    rejection: oneOf(REJECTIONS).optional().describe("Its own engine, in place of the lane's."),
  }),
  1,
  LIMITS.workers,
  'a list with an entry for each worker, such as [{}, {}, { "poolTokens": 128 }]',
)
  .optional()
  .describe('One entry for each worker of the role. Without the list there is one.');

const pin = whole(0, LIMITS.workers - 1)
  .optional()
  .describe('Sends it to this worker, counted from 0.');

const behaviour = {
  rules: oneOf(RULE_NAMES)
    .optional()
    .describe('How workers budget pages: simple, the default, or as SGLang was seen to.'),
  reservedDecodeTokens: whole(0, LIMITS.poolTokens)
    .optional()
    .describe(`Under sglang's rules, what decode keeps spare for each request. By default ${USUAL_RESERVED_TOKENS}.`),
  routerCancels: flag.optional().describe('False for a router that leaves decode waiting when prefill refuses.'),
  prefillWorkers: workers,
  decodeWorkers: workers,
  routing: oneOf(ROUTINGS).optional().describe('How the router chooses workers. By default round-robin.'),
  prefixCache: flag.optional().describe('Prefill keeps whole pages of prompts for reuse.'),
  cacheKeyBits: whole(1, FULL_KEY_BITS).optional().describe(`The length of a cache key. By default ${FULL_KEY_BITS}.`),
  hostPoolTokens: whole(0, LIMITS.poolTokens)
    .optional()
    .describe('With prefixCache, a pool in host memory that all prefill workers evict to, and load hits from.'),
  asyncScheduling: flag.optional().describe('Decode queues each step before it has seen the token of the last.'),
  transfer: oneOf(TRANSFERS).optional().describe('Whether prefill pushes pages, the default, or decode pulls them.'),
  leaseMs: timeMs.optional().describe(`How long prefill keeps pages for a pull. By default ${USUAL_LEASE_MS}.`),
};

function fault<Kind extends keyof typeof FAULT_TIMINGS, Timing extends z.ZodRawShape>(kind: Kind, timing: Timing) {
  return object({ kind: z.literal(kind), ...timing });
}

function timedFault<Kind extends 'disconnect' | 'release-early' | 'release-twice' | 'fail-send'>(kind: Kind) {
  return fault(kind, { afterMs: timeMs.default(FAULT_TIMINGS[kind].afterMs as number) });
}

const target = {
  what: oneOf(['pages', 'store', 'load', ...MESSAGE_KINDS]).describe(
    'A batch of pages, a copy to or from the host tier, or a kind of message.',
  ),
  to: oneOf(['router', ...ROLES])
    .optional()
    .describe('Only the message that goes there.'),
  page: whole(0, LIMITS.poolTokens)
    .optional()
    .describe('The batch that carries this page of the prompt. By default the first.'),
};

const faults = z.discriminatedUnion(
  'kind',
  [
    fault('prefill-rejects', {}),
    fault('lose-transfer', {}),
    fault('lose-drain-ack', {}),
    fault('slow-transfer', { msPerPage: timeMs.default(FAULT_TIMINGS['slow-transfer'].msPerPage) }),
    timedFault('disconnect'),
    timedFault('release-early'),
    timedFault('release-twice'),
    fault('partial-transfer', {}),
    timedFault('fail-send'),
    fault('register-early', {}),
    object({ kind: z.literal('lose'), ...target }),
    object({ kind: z.literal('delay'), ...target, byMs: timeMs }),
  ],
  {
    error: `must give a kind, as in { "kind": "disconnect" }. The kinds are ${Object.keys(FAULT_TIMINGS).join(', ')}, lose, delay.`,
  },
);

const defences = object({
  lengthCheck: flag.default(false),
  checksum: flag.default(false),
  canary: oneOf(CANARY_MODES).default('off'),
  pageTags: oneOf(PAGE_TAG_MODES).default('off'),
  deferredRelease: flag.default(false),
  holdMs: timeMs.nullable().default(NO_DEFENCES.holdMs).describe("Deferred release's timer. Null: it has none."),
  maxTransferPages: whole(1, LIMITS.poolTokens).nullable().default(null),
  patientProxy: flag.default(false),
  zeroOnRelease: flag.default(false),
  autoTruncate: flag.default(false),
  strictDrain: flag.default(false),
  leaseHeartbeat: flag.default(false),
  cacheSalt: flag.default(false),
  cacheRollback: flag.default(false),
});

export const imageField = object({ id: name, tokens: whole(1, LIMITS.promptTokens) });

const request = object({
  id: name,
  tenant: name,
  prompt: text(0, LIMITS.fileBytes),
  maxTokens: whole(1, LIMITS.outputTokens).default(16),
  stop: stopStrings.optional().describe('Ends the reply, and is left out of it.'),
  padToTokens: whole(1, LIMITS.promptTokens)
    .optional()
    .describe(
      'Puts seeded filler before the prompt, up to exactly this length, start token or chat template included.',
    ),
  at: timeMs.optional().describe('Arrival in simulated ms. Without it: once all earlier requests have ended.'),
  adapter: name.optional().describe('A fine-tune. Under another, the same tokens give other keys and values.'),
  cacheSalt: name.optional().describe('A salt that the client sends. It goes into each cache key.'),
  image: imageField
    .optional()
    .describe('The first tokens of the prompt stand for an image, which the client has given an id.'),
  prefillWorker: pin,
  decodeWorker: pin,
  faults: list(faults, 0, LIMITS.faults)
    .refine(
      (all) => Object.keys(FAULT_TIMINGS).every((once) => all.filter(({ kind }) => kind === once).length < 2),
      'names a kind twice. Remove one.',
    )
    .default([]),
});

const traffic = object({
  count: whole(1, LIMITS.requests),
  tenants: list(name, 1, LIMITS.tenants),
  minTokens: whole(1, LIMITS.promptTokens),
  maxTokens: whole(1, LIMITS.promptTokens),
  everyMs: timeMs.optional().describe('Time between arrivals. Without it they come one after another.'),
});

const lane = object({
  name,
  rejection: oneOf(REJECTIONS).describe('What the engine does with a prompt that prefill rejects.'),
  deployment: object({ ...sizes, chunkTokens, ...behaviour })
    .partial()
    .optional()
    .describe("Overrides single fields of the scenario's deployment."),
  defences: defences.prefault({}),
  bugs: list(oneOf(BUGS), 0, BUGS.length)
    .optional()
    .describe('Mistakes that real engines have made, which this one makes too.'),
  policy: text(1, LIMITS.policyLength)
    .optional()
    .describe('JavaScript that defines any of shouldAdmit, shouldSend, shouldDecode, shouldRelease and cacheKey.'),
  schedule: list(text(1, 4 * LIMITS.nameLength), 0, LIMITS.scheduleSteps)
    .optional()
    .describe('Named steps, taken in this order before the clock takes over.'),
  expect: dictionary(oneOf(VERDICTS), 'an object of request ids and verdicts').default({}),
});

const realPools = list(whole(LIMITS.minPoolTokens, 2 ** 32), 1, LIMITS.workers).describe('One for each worker.');
const scaledFrom = object({
  contextTokens: whole(LIMITS.minPoolTokens, 2 ** 32),
  prefillPoolTokens: realPools,
  decodePoolTokens: realPools,
});

const modelMend = expecting(`"copy", or a Hugging Face id such as "${USUAL_MODEL.id}"`);

export const scenarioSchema = object({
  $schema: text(0, LIMITS.descriptionLength).optional(),
  version: z.literal(SCENARIO_VERSION, { error: `must be the number ${SCENARIO_VERSION}.` }),
  title: text(1, LIMITS.titleLength).default('Untitled scenario'),
  description: text(0, LIMITS.descriptionLength).optional(),
  source: text(0, LIMITS.titleLength).optional().describe('Where the failure was reported.'),
  model: z
    .string(modelMend)
    .regex(MODEL_NAME, modelMend)
    .optional()
    .describe('"copy", the default, or a Llama-architecture model on Hugging Face.'),
  seed: whole(0, LIMITS.seed).default(1),
  deployment: object({ ...sizes, chunkTokens: chunkTokens.default(USUAL_CHUNK_TOKENS), ...behaviour }),
  scaledFrom: scaledFrom
    .optional()
    .describe('The real sizes, where kvlab check --save had to shrink them. Only kvlab replay --fleet reads them.'),
  prefillPoolGuessed: flag
    .optional()
    .describe(
      'kvlab check --save did not know the pool of a prefill worker with the bug, so kvlab replay --fleet gives no all-clear.',
    ),
  traffic: traffic.optional().describe('Generated requests, traffic-1 and up, that come before the listed ones.'),
  requests: list(request, 0, LIMITS.requests),
  lanes: list(lane, 1, LIMITS.lanes),
});
