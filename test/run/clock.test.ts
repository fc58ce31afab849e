import fc from 'fast-check';
import { expect, test } from 'vitest';
import { possibleSteps } from '../../src/engine/engine';
import { symbolicBackend } from '../../src/kv/host/store';
import { copyModel } from '../../src/models/copy/model';
import { arrivalOf } from '../../src/run/arrivals';
import { Driver } from '../../src/run/driver';
import { configOf } from '../../src/run/scenario';
import { nameStep } from '../../src/run/schedule';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences, withRandomFaults } from '../support/faults';
import { SEED } from '../support/scenarios';

test('it picks the step that timing every possible one would, under any faults and defences', async () => {
  const property = fc.asyncProperty(withRandomFaults(), randomDefences, async (random, defences) => {
    const { scenario, requests } = planScenario({
      ...random,
      lanes: [{ name: 'only', rejection: 'placeholder', defences }],
    });
    const config = configOf(scenario, scenario.lanes[0]);
    const driver = new Driver(config, copyModel, symbolicBackend, { callOf: (index) => requests[index], onEnd() {} });
    const { engine, clock } = driver;
    const arrivals = requests.map((request, index) => ({ step: arrivalOf(index, request, config), dueMs: 7 * index }));
    let due = new Map();
    for (;;) {
      const named = possibleSteps(engine).map((step) => [nameStep(step, requests), step]);
      due = new Map(named.map(([name, step]) => [name, due.get(name) ?? clock.fromNow(step).dueMs]));
      const next = clock.earliest(arrivals[0]);
      if (!next) break;
      expect(next.dueMs).toBe(Math.min(...due.values(), arrivals[0]?.dueMs ?? Number.POSITIVE_INFINITY));
      if (next === arrivals[0]) arrivals.shift();
      else expect(due.delete(nameStep(next.step, requests))).toBe(true);
      await driver.take(next);
    }
    expect([due.size, [...driver.requests()]]).toEqual([0, []]);
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
});
