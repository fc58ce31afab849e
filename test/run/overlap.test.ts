import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { runOverlapped } from '../../src/run/overlap';

const waiting = { sharingWaits: (run) => run() };

async function mostAtOnce(backend, megabytes) {
  let [running, most] = [0, 0];
  const run = async () => {
    most = Math.max(most, ++running);
    await Promise.resolve();
    running--;
  };
  await runOverlapped(
    backend,
    megabytes.map((size) => ({ bytes: size * 2 ** 20, run })),
  );
  return most;
}

test('lanes overlap only where there are waits to share, and only as many as fit in memory', async () => {
  expect(await mostAtOnce(cpuBackend, [1, 1, 1])).toBe(1);
  expect(await mostAtOnce(waiting, [1, 1, 1])).toBe(3);
  expect(await mostAtOnce(waiting, [400, 400, 400, 2_000])).toBe(2);
});

test('when one lane fails the others stop, and its error is the one passed on', async () => {
  const endless = async (signal) => {
    for (;;) signal.throwIfAborted(await Promise.resolve());
  };
  const tasks = [endless, () => Promise.reject(new Error('Cancelled'))].map((run) => ({ bytes: 1, run }));
  await expect(runOverlapped(waiting, tasks)).rejects.toThrow('Cancelled');
});
