// Scenarios have one worker of each role. The engine, the stores and the audit go by id, and take any number.

import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { copyModel } from '../../src/models/copy/model';
import { roleOf } from '../../src/protocol/workers';
import { runLane } from '../../src/run/lane';
import { configOf } from '../../src/run/scenario';
import { nameStep } from '../../src/run/schedule';
import { planScenario } from '../../src/scenario/plan';
import { misplacedPages } from '../support/ownership';
import { ofKind, oneLane } from '../support/scenarios';

const FLEET = [
  ['prefill', 16],
  ['prefill-1', 4],
  ['decode', 12],
  ['decode-1', 12],
  ['decode-2', 12],
].map(([id, poolPages]) => ({ id, role: roleOf(id), poolPages }));

async function serveOnFleet(requests, lane) {
  const plan = planScenario(oneLane({ contextTokens: 96 }, requests, lane));
  const config = { ...configOf(plan.scenario, plan.scenario.lanes[0]), workers: FLEET };
  const landings = new Set();
  const served = await runLane({ config, model: copyModel, requests: plan.requests }, cpuBackend, {
    onStep({ events }, state) {
      for (const { from, to } of ofKind(events, 'landed')) landings.add(`${from}>${to}`);
      expect(misplacedPages(state)).toEqual([]);
    },
  });
  return { landings, reports: served.map(({ report }) => report) };
}

test('overlapping requests cross every pair of workers, under every check, and all are correct', async () => {
  const requests = Array.from({ length: 18 }, (_, at) => ({ at, padToTokens: 7 + at, maxTokens: 9 }));
  const defences = { lengthCheck: true, checksum: true, canary: 'raise', pageTags: 'on-write', zeroOnRelease: true };
  const { landings, reports } = await serveOnFleet(requests, { defences });
  expect(new Set(reports.map(({ verdict }) => verdict))).toEqual(new Set(['correct']));
  expect(landings.size).toBe(6);
});

test('a prompt leaks only through the small prefill worker, and reads only its own decode worker’s pool', async () => {
  const requests = [20, 20, 20, 20, 20, 20, 80, 80].map((padToTokens) => ({ padToTokens, maxTokens: 4 }));
  const { reports } = await serveOnFleet(requests);
  expect(reports.slice(6).map(({ exposedRequests }) => exposedRequests)).toEqual([[], [1, 4]]);
});

test('a schedule names a later worker by its id', () => {
  const steps = [
    { kind: 'prefill-admit', worker: 'prefill-1' },
    { kind: 'decode-step', worker: 'decode' },
    { kind: 'expire', worker: 'decode-2', request: 0 },
  ];
  expect(steps.map((step) => nameStep(step, [{ id: 'a' }]))).toEqual([
    'prefill-1-admit',
    'decode-step',
    'expire-decode-2 a',
  ]);
});
