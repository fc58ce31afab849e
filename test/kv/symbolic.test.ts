import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { REJECTIONS } from '../../src/protocol/config';
import { isHarm } from '../../src/protocol/verdicts';
import { caseFile } from '../support/cases';
import { randomDefences, withRandomFaults } from '../support/faults';
import { eventsOf, forRandomScenarios, oneLane, run, SEED } from '../support/scenarios';

const harmOn = async (scenario, backend) =>
  (await run(scenario, backend)).lanes[0].requests.map(({ status, verdict, alarms, endedMs }) => ({
    status,
    harmed: isHarm(verdict),
    alarms,
    endedMs,
  }));
const onBoth = async (scenario) => [await harmOn(scenario, cpuBackend), await harmOn(scenario, symbolicBackend)];

test('without stop strings it agrees with the cpu on harm, statuses, alarms and times, whatever the faults and defences', {
  tags: ['slow'],
}, async () => {
  const seen = new Set();
  const property = fc.asyncProperty(
    withRandomFaults(),
    randomDefences,
    fc.constantFrom(...REJECTIONS),
    async (scenario, defences, rejection) => {
      const requests = scenario.requests.map((request) => ({ ...request, stop: undefined }));
      const [onCpu, symbolic] = await onBoth({ ...scenario, requests, lanes: [{ name: 'only', rejection, defences }] });
      expect(symbolic).toEqual(onCpu);
      for (const { harmed, alarms } of onCpu) for (const what of [harmed, ...alarms]) seen.add(what);
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 600 });
  expect(seen).toEqual(new Set([true, false, 'canary', 'checksum', 'lengthCheck', 'pageTags']));
});

test('with no faults it also agrees on each verdict, but for calling a leak an exposure', async () => {
  await forRandomScenarios(60, async (scenario) => {
    const requests = scenario.requests.map((request) => ({ ...request, stop: undefined }));
    const verdictsOn = async (backend) =>
      (await run({ ...scenario, requests }, backend)).lanes
        .flatMap((lane) => lane.requests)
        .map(({ verdict }) => verdict.replace('leaked', 'exposed'));
    expect(await verdictsOn(symbolicBackend)).toEqual(await verdictsOn(cpuBackend));
  });
});

test('a checksum passes a lost transfer over pages that hold the same prompt, and no harm is done', async () => {
  for (const requests of await onBoth(caseFile('checksum-symbolic')))
    expect(requests[1]).toMatchObject({ status: 200, harmed: false });
});

test('the exception: symbolic cannot know that an earlier reply spells out the next prompt, and assumes the worst', async () => {
  const requests = [
    { prompt: ' a b a', maxTokens: 2 },
    { prompt: ' a b a b', maxTokens: 2, faults: [{ kind: 'lose-transfer' }] },
  ];
  const verdictsUnder = async (defences) => {
    const scenario = oneLane({ pageTokens: 16, decodePoolTokens: 16 }, requests, { defences });
    return Promise.all(
      [cpuBackend, symbolicBackend].map(async (backend) => (await eventsOf(scenario, backend)).requests[1].verdict),
    );
  };
  expect(await verdictsUnder({})).toEqual(['correct', 'exposed']);
  expect(await verdictsUnder({ canary: 'raise' })).toEqual(['correct', 'caught']);
});
