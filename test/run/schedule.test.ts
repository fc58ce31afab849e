import { expect, test } from 'vitest';
import { builtIn, eventsOf, oneLane, run } from '../support/scenarios';

test('a schedule that names an impossible step is refused with what could happen', async () => {
  const scenario = builtIn('leak');
  scenario.lanes[1].schedule = ['arrive note', 'decode-step'];
  await expect(run(scenario)).rejects.toThrow(
    /lanes\[1\]\.schedule\[1\]: "decode-step" cannot happen.*"deliver router>prefill"/,
  );
});

test('an id may hold any words', async () => {
  const rejected = { id: 'a without b', faults: [{ kind: 'prefill-rejects' }] };
  const schedule = ['arrive a without b without prefill-rejects'];
  expect((await eventsOf(oneLane({}, [rejected], { schedule }))).requests[0].verdict).toBe('correct');
});
