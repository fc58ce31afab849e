import { beforeAll, expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { planScenario } from '../../src/scenario/plan';
import { LivePool } from '../../src/web/worker/inside/live-pool';
import { builtIn } from '../support/scenarios';

let live: LivePool;
beforeAll(async () => {
  const file = builtIn('leak');
  live = await LivePool.after(planScenario({ ...file, lanes: file.lanes.slice(0, 1) }), cpuBackend);
});

const ownerOf = ({ slot }) => live.tenants[live.owners[slot] - 1];

test('asked again, attention gives the reply that the run gave, from the same slots', async () => {
  const { given, pieces, glances } = await live.continueFrom('');
  expect(given + pieces.join('')).toBe('▸Payments runbook. Production key: sk-demo-Q7f2xLm9');
  expect(glances.map(({ slot }) => slot)).toEqual(
    live.request.tokens
      .slice(1, glances.length + 1)
      .map(({ source }) => source.page * live.store.layout.pageTokens + source.offset),
  );
  expect([live.writtenPages.length, ownerOf(glances.at(-1))]).toEqual([1, 'payments']);
});

test('another reply so far moves attention, and leaves no trace on the next', async () => {
  const before = await live.continueFrom('');
  const steered = await live.continueFrom(' Production key:');
  expect(steered.pieces.join('')).toBe(' sk-demo-Q7f2xLm9');
  expect(steered.glances[0].slot).not.toBe(before.glances[0].slot);
  expect(await live.continueFrom('')).toEqual(before);
});

test('a reply stops at the end of the request’s pages, and says so', async () => {
  const { glances, isCut } = await live.continueFrom(' word'.repeat(200));
  expect([isCut, glances.at(-1).length]).toEqual([true, live.table.length * live.store.layout.pageTokens]);
});
