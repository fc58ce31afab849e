// The search shares, remembers and names parts of states. This one copies everything, and is keyed on everything.

import { expect, test } from 'vitest';
import { copyLedger, createLedger } from '../../../src/audit/ledger';
import { RangeMap } from '../../../src/audit/range-map';
import { record } from '../../../src/audit/record';
import { createEngine, possibleSteps } from '../../../src/engine/engine';
import { symbolicBackend } from '../../../src/kv/host/store';
import { copyModel } from '../../../src/models/copy/model';
import { PageTable } from '../../../src/protocol/page-table';
import { sortPages } from '../../../src/protocol/pages';
import { possibleArrivals } from '../../../src/run/arrivals';
import { equip, takeStep } from '../../../src/run/machine';
import { configOf } from '../../../src/run/scenario';
import { planScenario } from '../../../src/scenario/plan';
import { builtIn } from '../../support/scenarios';
import { search, withoutTimings } from '../../support/search';

function copyOf(value) {
  if (typeof value !== 'object' || value === null || value instanceof PageTable) return value;
  if (value instanceof Map || value instanceof Set) return new value.constructor([...value].map(copyOf));
  return Array.isArray(value)
    ? value.map(copyOf)
    : Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, copyOf(inner)]));
}

function plainly(key, value) {
  if (key === 'released') return sortPages(value);
  if (key === 'evictable') return [...value];
  if (value instanceof RangeMap) return value.runs();
  return value instanceof Map || value instanceof Set ? [...value].sort() : value;
}

async function countStates({ scenario, requests }) {
  const config = configOf(scenario, scenario.lanes[0]);
  const promptOf = (request) => requests[request].tokens;
  const { model, store: blank } = equip(config, copyModel, symbolicBackend);
  const spell = async ({ engine, store, ledger, arrived }) => {
    const planes = config.workers.flatMap(({ id: pool }) =>
      ['names', 'pageTags'].map((name) => store.fork().read(pool, name)),
    );
    return JSON.stringify([engine, ledger, arrived, (await Promise.all(planes)).join()], plainly);
  };
  const queue = [{ engine: createEngine(config), store: blank, ledger: createLedger(config, promptOf), arrived: 0 }];
  const seen = new Set([await spell(queue[0])]);
  for (const from of queue) {
    const arrivals = from.arrived < requests.length ? possibleArrivals(requests, from.arrived, config) : [];
    for (const step of [...possibleSteps(from.engine), ...arrivals]) {
      const [engine, store, ledger] = [copyOf(from.engine), from.store.fork(), copyLedger(from.ledger)];
      for (const event of await takeStep(engine, step, { model, store, promptOf, onTokens: () => [] }))
        record(ledger, event);
      const world = { engine, store, ledger, arrived: from.arrived + Number(step.kind === 'arrive') };
      if (seen.size < seen.add(await spell(world)).size) queue.push(world);
    }
  }
  return seen.size;
}

test.each([
  ['late-write', { patientProxy: true }],
  ['stranded-pages', { deferredRelease: true, holdMs: null, maxTransferPages: 3 }],
  ['two-writers', {}],
  ['lease-expires', {}],
  ['key-collision', {}],
])('a naive search of %s finds as many states', async (name, own) => {
  const scenario = withoutTimings(builtIn(name));
  // The naive search leaves the choice of workers to the router.
  scenario.requests = scenario.requests
    .slice(-2)
    .map((each, index) => ({ ...each, prefillWorker: scenario.deployment.prefillWorkers && index }));
  for (const request of scenario.requests) request.maxTokens = 2;
  const lane = {
    rejection: 'at-admission',
    deployment: {},
    defences: { ...own, checksum: true, pageTags: 'on-write' },
    expect: {},
  };
  const states = await countStates(planScenario({ ...scenario, lanes: [{ name: 'only', ...lane }] }));
  expect(await search(scenario, lane)).toMatchObject({ capped: false, states });
});
