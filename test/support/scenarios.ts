import fc from 'fast-check';
import { cpuBackend } from '../../src/kv/host/store';
import { REJECTIONS } from '../../src/protocol/config';
import { runScenario } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';

export const SEED = 20_261_026;

export const builtIn = (name) => structuredClone(BUILT_INS.get(name));

/** Not at the real scale, and with no weights to fetch. */
export const QUICK_BUILT_INS = [...BUILT_INS.keys()].filter((name) => name !== 'incident' && !builtIn(name).model);

export const run = (scenario, backend = cpuBackend, observe = undefined) =>
  runScenario(planScenario(scenario), backend, observe);

export const resultOf = (result, lane, id) =>
  result.lanes.find(({ name }) => name === lane).requests.find((request) => request.id === id);

export const textOf = (request) => request.pieces.join('');

export const oneLane = (deployment, requests, lane = {}) => ({
  version: 1,
  deployment: { contextTokens: 64, pageTokens: 8, prefillPoolTokens: 64, decodePoolTokens: 64, ...deployment },
  requests: requests.map((request, index) => ({ id: `r${index}`, tenant: `t${index}`, prompt: 'a', ...request })),
  lanes: [{ name: 'only', rejection: 'placeholder', ...lane }],
});
export const ofKind = (events, kind) => events.filter((event) => event.kind === kind);

export function leakWithSecret(secret) {
  const scenario = builtIn('leak');
  scenario.requests[1].prompt = scenario.requests[1].prompt.replace('sk-demo-Q7f2xLm9', () => secret);
  return scenario;
}

/** Runs the first lane and keeps its events. */
export async function eventsOf(scenario, backend = cpuBackend) {
  const events = [];
  const result = await run({ ...scenario, lanes: [scenario.lanes[0]] }, backend, () => ({
    onStep: (step) => void events.push(...step.events.map((event) => ({ ...event, atMs: step.atMs }))),
  }));
  return { events, requests: result.lanes[0].requests };
}

const WORDS = ['red', 'key', 'door', '7', '77', ':', '\n', 'é', '🔑', 'the'];

const randomRequest = fc.record({
  tenant: fc.constantFrom('a', 'b', 'c'),
  prompt: fc.array(fc.constantFrom(...WORDS), { maxLength: 7 }).map((words) => words.join(' ')),
  padToTokens: fc.option(fc.integer({ min: 24, max: 170 }), { nil: undefined, freq: 3 }),
  maxTokens: fc.integer({ min: 1, max: 12 }),
  stop: fc.option(fc.constantFrom('\n', 'ey', ' the'), { nil: undefined, freq: 2 }),
  at: fc.option(fc.integer({ min: 0, max: 150 }), { nil: undefined, freq: 3 }),
});

/** Small pools and overlapping requests, so that they wrap, queue and batch. One lane for each engine. */
export const randomScenario = fc.record({
  version: fc.constant(1),
  seed: fc.nat(1000),
  deployment: fc.record({
    contextTokens: fc.integer({ min: 140, max: 260 }),
    pageTokens: fc.constantFrom(1, 2, 4, 8, 16, 32, 64),
    prefillPoolTokens: fc.integer({ min: 64, max: 200 }),
    decodePoolTokens: fc.integer({ min: 128, max: 320 }),
    chunkTokens: fc.integer({ min: 1, max: 100 }),
  }),
  requests: fc
    .array(randomRequest, { minLength: 2, maxLength: 8 })
    .map((requests) => requests.map((request, index) => ({ id: `r${index}`, ...request }))),
  lanes: fc.constant(REJECTIONS.map((rejection) => ({ name: rejection, rejection }))),
});

export const forRandomScenarios = (numRuns, check) =>
  fc.assert(fc.asyncProperty(randomScenario, check), { seed: SEED, numRuns });

/** A back end whose stores outlive their lanes, so that a test can read them. */
export function keepingStores(backend) {
  const kept = [];
  const createStore = (layout) => {
    const store = backend.createStore(layout);
    const { destroy } = store;
    kept.push(Object.assign(store, { destroy() {}, discard: () => destroy.call(store) }));
    return store;
  };
  return { backend: { ...backend, createStore }, kept };
}
