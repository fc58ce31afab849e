import { expect, test } from 'vitest';
import { dawnEnvironment } from '../support/browser.js';
import { kvlab, onCpu } from '../support/command';

test('--backend webgpu runs on Dawn and gives the digests of the cpu', async () => {
  const { stdout, stderr } = await kvlab(['run', 'leak', '--json', '--backend', 'webgpu'], { env: dawnEnvironment() });
  expect(stdout, stderr).toContain('"backend": "webgpu"');
  expect(JSON.parse(stdout).lanes).toEqual(JSON.parse((await onCpu('leak', '--json')).stdout).lanes);
});

test('on symbolic, an exposure meets the expectation of a leak', async () => {
  const { code, stdout } = await kvlab(['run', 'leak', '--backend', 'symbolic']);
  expect([code, stdout]).toEqual([0, expect.stringContaining('200 exposed')]);
});

test('auto prefers the CPU to a software adapter, and says so', async () => {
  const runWith = async (choice) =>
    JSON.parse((await kvlab(['run', 'leak', '--json', '--backend', choice], { env: dawnEnvironment() })).stdout);
  const [auto, { backendDetail: adapter }] = [await runWith('auto'), await runWith('webgpu')];
  const expected = adapter.includes('software') ? ['cpu', `quicker than WebGPU on ${adapter}`] : ['webgpu', adapter];
  expect([auto.backend, auto.backendDetail]).toEqual(expected);
});
