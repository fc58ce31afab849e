import { expect, test } from 'vitest';
import { sum } from '../../src/base/collections';
import { requirePromptAnswers } from '../../src/kv/webgpu/backend';
import { gpu } from '../support/gpu';
import { countingCalls } from '../support/gpu-calls';
import { builtIn, run } from '../support/scenarios';

const withLanes = (count) => ({
  ...builtIn('leak'),
  lanes: Array.from({ length: count }, (_, index) => ({ name: `${index}`, rejection: 'placeholder' })),
});

test('a token is one submit and one round trip, which lanes share, and binds nothing new', async () => {
  await run(withLanes(4), gpu);
  const one = await countingCalls(() => run(withLanes(1), gpu));
  const tokens = sum(one.result.lanes[0].requests.map((request) => request.tokens.length));
  // Three kernels on each worker's pool, and a copy of each plane.
  expect(one.calls).toMatchObject({
    roundTrips: tokens,
    submits: tokens,
    bindGroups: 2 * 3 + 2,
    wordsRead: 2 * tokens,
  });
  expect((await countingCalls(() => run(withLanes(4), gpu))).calls).toMatchObject({
    roundTrips: tokens,
    submits: tokens,
  });
});

test('a device that answers promptly is kept', async () => {
  await expect(requirePromptAnswers(gpu)).resolves.toBeUndefined();
});
