import { expect, test } from 'vitest';
import { cpuBackend } from '../../../src/kv/host/store';
import { copyModel } from '../../../src/models/copy/model';
import { configOf } from '../../../src/run/scenario';
import { planScenario } from '../../../src/scenario/plan';
import { LiveLane } from '../../../src/tools/serve/live-lane';
import { builtIn } from '../../support/scenarios';

test('what a lane remembers does not grow with the requests that it has served', { tags: ['slow'] }, async () => {
  const { scenario } = planScenario(builtIn('leak'));
  const config = configOf(scenario, scenario.lanes[0]);
  const lane = new LiveLane(config, copyModel, cpuBackend);
  const verdicts = new Set();
  for (let batch = 0; batch < 2_000; batch++) {
    const tickets = [20, 140, 30, 500].map((length, index) =>
      lane.submit({
        tenant: `t${batch}-${index}`,
        tokens: new Uint16Array(length).fill(1 + index, 1),
        maxTokens: 3,
        stop: [],
        faults: [],
      }),
    );
    tickets[2].leave();
    for (const { ending } of tickets) verdicts.add((await ending).report.verdict);
  }
  expect([...verdicts]).toEqual(expect.arrayContaining(['correct', 'exposed', 'aborted', 'rejected']));
  expect(lane.remembered).toBeLessThan(2_200);
});
