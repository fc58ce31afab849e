import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { runScenario } from '../../src/run/scenario';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences, withRandomFaults } from '../support/faults';
import { buggyFleet, defendedBy, randomFleet } from '../support/fleets';
import { digests, gpu } from '../support/gpu';
import { policyOf } from '../support/policies';
import {
  builtIn,
  forRandomScenarios,
  keepingStores,
  leakWithSecret,
  QUICK_BUILT_INS,
  resultOf,
  run,
  SEED,
  textOf,
} from '../support/scenarios';
import { firstDifference, valuesByAudit } from '../support/slots';
import { expectEqualBytes } from '../support/stores';

test('on random scenarios webgpu and cpu agree in digests, scores and bytes, and so does the audit', {
  tags: ['slow'],
}, async () => {
  const verdicts = new Set();
  await forRandomScenarios(40, async (scenario) => {
    const plan = planScenario(scenario);
    const runOn = async (chosen) => {
      const { backend, kept } = keepingStores(chosen);
      const [ledgers, scores] = [[], []];
      const result = await runScenario(plan, backend, (lane) => ({
        onStep: (_step, { ledger }) => void Object.assign(ledgers, { [lane]: ledger }),
        onPageScores: (request, pageScores) =>
          scores.push(
            `${lane} ${request} ${scores.filter((line) => line.startsWith(`${lane} `)).length} ${pageScores}`,
          ),
      }));
      return { result, kept, ledgers, scores };
    };
    const [onGpu, onCpu] = [await runOn(gpu), await runOn(cpuBackend)];
    expect(digests(onGpu.result)).toEqual(digests(onCpu.result));
    expect(onGpu.scores.sort()).toEqual(onCpu.scores.sort());
    for (const [index, lane] of onGpu.result.lanes.entries()) {
      await expectEqualBytes(onGpu.kept[index], onCpu.kept[index]);
      for (const worker of ['prefill', 'decode']) {
        const values = await onGpu.kept[index].read(worker, 'values');
        expect(firstDifference(values, valuesByAudit(plan, lane, onGpu.ledgers[index], worker))).toBe(-1);
      }
      onGpu.kept[index].discard();
      for (const request of lane.requests) verdicts.add(request.verdict);
    }
  });
  expect(verdicts).toContain('leaked');
});

test('with random faults and defences they agree in checksums, alarms and bytes', { tags: ['slow'] }, async () => {
  const alarms = new Set();
  const property = fc.asyncProperty(withRandomFaults(), randomDefences, async (scenario, defences) => {
    const defended = { ...scenario, lanes: [{ name: 'only', rejection: 'placeholder', defences }] };
    const [onGpu, onCpu] = [keepingStores(gpu), keepingStores(cpuBackend)];
    const result = await run(defended, onGpu.backend);
    expect(digests(result)).toEqual(digests(await run(defended, onCpu.backend)));
    await expectEqualBytes(onGpu.kept[0], onCpu.kept[0]);
    onGpu.kept[0].discard();
    for (const request of result.lanes[0].requests) for (const alarm of request.alarms) alarms.add(alarm);
  });
  await fc.assert(property, { seed: SEED, numRuns: 80 });
  expect([...alarms].sort()).toEqual(['canary', 'checksum', 'lengthCheck', 'pageTags']);
});

test.for([
  ['caches, pushes and pulls', withRandomFaults(undefined, randomFleet)],
  ['a host tier, adapters and bugs', buggyFleet],
])('they agree under random faults and defences, on fleets with %s', { tags: ['slow'] }, async ([, fleets]) => {
  let hits = 0;
  const property = fc.asyncProperty(fleets, randomDefences, async (fleet, defences) => {
    const scenario = defendedBy(fleet, defences);
    const [onGpu, onCpu] = [keepingStores(gpu), keepingStores(cpuBackend)];
    const result = await run(scenario, onGpu.backend);
    expect(digests(result)).toEqual(digests(await run(scenario, onCpu.backend)));
    await expectEqualBytes(onGpu.kept[0], onCpu.kept[0]);
    onGpu.kept[0].discard();
    hits += result.lanes[0].requests.filter(({ cachedTokens }) => cachedTokens > 0).length;
  });
  await fc.assert(property, { seed: SEED, numRuns: 25 });
  expect(hits).toBeGreaterThan(10);
});

test.each(QUICK_BUILT_INS)('they agree on %s', async (name) => {
  expect(digests(await run(builtIn(name), gpu))).toEqual(digests(await run(builtIn(name))));
});

test("the leak is not scripted: the reply follows the victim's secret", async () => {
  for (const secret of ['sk-demo-first', 'пароль 🔑 0000000']) {
    const long = resultOf(await run(leakWithSecret(secret), gpu), 'buggy', 'long');
    expect(textOf(long)).toBe(`▸Payments runbook. Production key: ${secret}`);
  }
});

test('the leak is not scripted: clear the stale pages on the device and it goes away', async () => {
  const { backend, kept } = keepingStores(gpu);
  // The trace knows nothing of this, so only the bytes can make the difference.
  const clearReleased = (lane) => ({
    onStep({ events }) {
      for (const event of events) if (event.kind === 'released') kept[lane].clear(event.worker, event.pages);
    },
  });
  const long = resultOf(await run(builtIn('leak'), backend, clearReleased), 'buggy', 'long');
  expect(long.status).toBe(200);
  expect(textOf(long)).toMatch(/^▸+$/);
  expect(long.verdict).not.toBe('leaked');
});

test('a policy decides the same on webgpu as on cpu', async () => {
  const leak = builtIn('leak');
  const scenario = { ...leak, lanes: [{ name: 'own', rejection: 'placeholder', policy: policyOf('lengthCheck') }] };
  const onGpu = await run(scenario, gpu);
  expect([resultOf(onGpu, 'own', 'long').verdict, digests(onGpu)]).toEqual(['caught', digests(await run(scenario))]);
});
