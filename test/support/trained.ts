import fc from 'fast-check';
import { cpuBackend } from '../../src/kv/host/store';
import { runScenario } from '../../src/run/scenario';
import { checkScenario, planWith } from '../../src/scenario/plan';
import { randomDefences, withRandomFaults } from './faults';

export const planOn = (model, scenario) => ({
  ...planWith(checkScenario({ model: 'test/tiny', ...scenario }), model.tokenizer),
  model,
});

/** Runs the first lane and keeps its events. */
export async function laneOn(model, scenario, backend = cpuBackend) {
  const [events, plan] = [[], planOn(model, { ...scenario, lanes: [scenario.lanes[0]] })];
  const { lanes } = await runScenario(plan, backend, () => ({
    onStep: (step) => void events.push(...step.events.map((event) => ({ ...event, atMs: step.atMs }))),
  }));
  return { ...lanes[0], events, plan };
}

/** Any faults, with no defence or with any. The padding leaves room for the template. */
export const faultyScenario = fc
  .tuple(withRandomFaults(), fc.option(randomDefences, { nil: {}, freq: 2 }))
  .map(([scenario, defences]) => ({
    ...scenario,
    requests: scenario.requests
      .slice(0, 5)
      .map((request) => ({ ...request, padToTokens: request.padToTokens && Math.max(48, request.padToTokens) })),
    lanes: [{ name: 'only', rejection: 'placeholder', defences }],
  }));

/** For a run whose tokens are checked some other way. The reference takes a third of the time. */
export const withoutReference = (model) => Object.create(model, { isHealthyReply: { value: () => true } });
