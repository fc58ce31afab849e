import fc from 'fast-check';
import { CANARY_MODES, PAGE_TAG_MODES } from '../../src/protocol/config';
import { FAULT_TIMINGS } from '../../src/protocol/faults';
import { randomScenario } from './scenarios';

export const randomDefences = fc.record({
  lengthCheck: fc.boolean(),
  checksum: fc.boolean(),
  canary: fc.constantFrom(...CANARY_MODES),
  pageTags: fc.constantFrom(...PAGE_TAG_MODES),
  deferredRelease: fc.boolean(),
  holdMs: fc.constantFrom(5, 30_000),
  maxTransferPages: fc.constantFrom(null, 1, 3),
  patientProxy: fc.boolean(),
  zeroOnRelease: fc.boolean(),
  autoTruncate: fc.boolean(),
  strictDrain: fc.boolean(),
  leaseHeartbeat: fc.boolean(),
  cacheSalt: fc.boolean(),
  cacheRollback: fc.boolean(),
});

const randomFaults = (among) =>
  fc.tuple(fc.subarray(among, { maxLength: 2 }), fc.nat(60)).map(([kinds, ms]) =>
    kinds.map((kind) => ({
      kind,
      ...Object.fromEntries(Object.keys(FAULT_TIMINGS[kind]).map((field) => [field, ms])),
    })),
  );

export const withRandomFaults = (among = Object.keys(FAULT_TIMINGS), scenarios = randomScenario) =>
  fc.tuple(scenarios, fc.array(randomFaults(among), { minLength: 8, maxLength: 8 })).map(([scenario, faults]) => ({
    ...scenario,
    requests: scenario.requests.map((request, index) => ({ ...request, faults: faults[index] })),
  }));
