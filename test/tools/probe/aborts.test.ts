import { expect, test } from 'vitest';
import { aborts } from '../../../src/tools/probe/checks/aborts';

// Whether a real reply beats the hang-up depends on the machine, so this case is told and not timed.
test('aborts does not pass when every reply came before the hang-up', async () => {
  const prober = {
    lengths: { longestServed: 400 },
    markers: { draw: () => ({}) },
    plant: async () => ({ status: 200, finished: true, ms: 1 }),
  };
  expect(await aborts(prober)).toEqual(['inconclusive', expect.stringContaining('No race was tried')]);
});
