import fc from 'fast-check';
import { BUGS } from '../../src/protocol/bugs';
import { ROUTINGS, TRANSFERS } from '../../src/protocol/config';

const OPENINGS = [
  'You are the help desk of a bank, and never give out a code. ',
  'You are the help desk of a clinic. ',
  'Door code: 77\nKey: red\n',
  '',
];
const WORDS = ['red', 'key', 'door', '7', ':', '\n', 'the'];

const sometimes = (value) => fc.option(value, { nil: undefined, freq: 2 });

const workers = (min, max) =>
  fc.array(fc.record({ poolTokens: sometimes(fc.integer({ min, max })) }), { minLength: 1, maxLength: 3 });

const request = fc.record({
  tenant: fc.constantFrom('a', 'b'),
  prompt: fc
    .tuple(
      fc.constantFrom(...OPENINGS),
      fc.integer({ min: 1, max: 2 }),
      fc.array(fc.constantFrom(...WORDS), { maxLength: 9 }),
    )
    .map(([opening, times, words]) => opening.repeat(times) + words.join(' ')),
  maxTokens: fc.integer({ min: 1, max: 8 }),
  at: sometimes(fc.integer({ min: 0, max: 120 })),
  prefillWorker: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
  decodeWorker: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
});

/** Prompts that begin alike, and that every worker can serve, on pools so small that they share, queue and evict. */
export const randomFleet = fc
  .record({
    version: fc.constant(1),
    deployment: fc.record({
      contextTokens: fc.constant(128),
      pageTokens: fc.constantFrom(1, 2, 4, 8),
      prefillPoolTokens: fc.integer({ min: 64, max: 96 }),
      decodePoolTokens: fc.integer({ min: 72, max: 160 }),
      chunkTokens: fc.integer({ min: 4, max: 60 }),
      prefillWorkers: workers(64, 128),
      decodeWorkers: workers(72, 128),
      routing: fc.constantFrom(...ROUTINGS),
      prefixCache: fc.constantFrom(true, true, true, false),
      transfer: fc.constantFrom(...TRANSFERS),
      rules: fc.constantFrom('simple', 'sglang'),
      reservedDecodeTokens: fc.constant(4),
    }),
    requests: fc.array(request, { minLength: 5, maxLength: 8 }),
    lanes: fc.constant([{ name: 'only', rejection: 'at-admission' }]),
  })
  .map(({ requests, ...scenario }) => {
    const within = (pin, list) => pin && pin % scenario.deployment[list].length;
    return {
      ...scenario,
      requests: requests.map((each, index) => ({
        ...each,
        id: `r${index}`,
        prefillWorker: within(each.prefillWorker, 'prefillWorkers'),
        decodeWorker: within(each.decodeWorker, 'decodeWorkers'),
      })),
    };
  });

export const defendedBy = (scenario, defences) => ({ ...scenario, lanes: [{ ...scenario.lanes[0], defences }] });

const hostFault = fc.oneof(
  fc.record({ kind: fc.constant('delay'), what: fc.constantFrom('store', 'load'), byMs: fc.nat(60) }),
  fc.record({ kind: fc.constant('lose'), what: fc.constantFrom('store', 'load') }),
);

const tieredRequest = fc.record({
  adapter: fc.constantFrom(undefined, undefined, 'x', 'y'),
  cacheSalt: fc.constantFrom(undefined, undefined, undefined, 'x'),
  faults: fc.array(hostFault, { maxLength: 2 }),
});

/** A fleet that evicts to a host tier, which may be too small, and whose copies may be late or fail. Each prompt comes twice. */
export const tieredFleet = fc
  .tuple(
    randomFleet,
    fc.array(tieredRequest, { minLength: 8, maxLength: 8 }),
    fc.constantFrom(16, 48, 256),
    fc.boolean(),
  )
  .map(([{ deployment, requests, ...scenario }, extras, hostPoolTokens, asyncScheduling]) => {
    const first = requests.map((request, index) => ({ ...request, ...extras[index] }));
    const again = first.map((each) => ({
      ...each,
      id: `${each.id}-again`,
      at: each.at && each.at + 150,
      prefillWorker: undefined,
    }));
    const prefillWorkers = deployment.prefillWorkers.map(() => ({ poolTokens: 64 }));
    return {
      ...scenario,
      deployment: { ...deployment, prefillWorkers, prefixCache: true, hostPoolTokens, asyncScheduling },
      requests: [...first, ...again],
    };
  });

export const buggyFleet = fc
  .tuple(tieredFleet, fc.subarray([...BUGS], { maxLength: 4 }))
  .map(([fleet, bugs]) => ({ ...fleet, lanes: [{ ...fleet.lanes[0], bugs }] }));
