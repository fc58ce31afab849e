import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { planScenario } from '../../src/scenario/plan';
import { Playback } from '../../src/web/stage/playback/playback';
import { recordRun } from '../../src/web/worker/record';
import { builtIn, run } from '../support/scenarios';

const poolsOf = ({ pools }) =>
  JSON.stringify(
    [...pools.values()].map(({ slots, holders, tables }) => [slots.runs(), holders.runs(), [...tables]]),
    (key, value) => (key === 'reply' ? value?.from : value),
  );

test('seeking to any frame gives the ledger that the run had then', async () => {
  const scenario = builtIn('three-engines');
  const live = scenario.lanes.map(() => []);
  await run(scenario, cpuBackend, (lane) => ({
    onStep: (_step, { ledger }) => void live[lane].push(poolsOf(ledger)),
  }));
  const playback = new Playback(
    await recordRun(
      planScenario(scenario),
      async () => cpuBackend,
      () => undefined,
    ),
  );
  expect(playback.lanes.map((lane) => lane.frames.map((frame) => poolsOf(lane.ledgerAt(frame))))).toEqual(live);
});
