import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { explore, run, serve } from '../../src/api';
import { kvlab, onCpu, saved } from '../support/command';
import { policyOf } from '../support/policies';
import { oneLane } from '../support/scenarios';

const BUGGY = 'export const shouldAdmit = (request) => request.finishedReason === null;';
const FIXED = policyOf('at-admission');
const lastVerdicts = ({ lanes }) => lanes.map(({ requests }) => requests.at(-1).verdict);

test('a policy is judged by what it does, whatever harm the scenario expected of its lane', async () => {
  const [fixed, buggy] = [
    await onCpu('leak', '--policy', saved('fixed.js', FIXED), '--json'),
    await onCpu('leak', '--policy', saved('buggy.js', BUGGY)),
  ];
  expect([fixed.code, lastVerdicts(JSON.parse(fixed.stdout))]).toEqual([0, ['rejected', 'rejected']]);
  expect([buggy.code, buggy.stdout]).toEqual([1, expect.stringContaining('its own policy')]);
});

test('--lane gives it to one lane, and needs it', async () => {
  const policy = 'const shouldDecode = () => false;';
  expect(lastVerdicts(await run('leak', { policy, lane: 'buggy', backend: 'symbolic' }))).toEqual([
    'caught',
    'rejected',
  ]);
  await expect(run('leak', { lane: 'buggy' })).rejects.toThrow('options.lane: names the lane that gets the policy');
  await expect(run('leak', { policy, lane: 'bugy' })).rejects.toThrow('Did you mean "buggy"?');
});

test('explore names the call, and its saved counterexample passes under the fix', async () => {
  const eager = saved('eager.js', 'const shouldRelease = () => true;');
  const { code, stdout } = await kvlab(['explore', 'late-write', '--policy', eager, '--save', 'beaten.json']);
  expect([code, stdout]).toEqual([
    1,
    expect.stringContaining('shouldRelease({ event: "aborted", transferComplete: false }) → true'),
  ]);
  const codeUnder = async (policy) => (await onCpu('beaten.json', '--policy', policy)).code;
  expect([await codeUnder(eager), await codeUnder(saved('hold.js', policyOf('deferredRelease')))]).toEqual([1, 0]);
});

test.each(['run', 'explore', 'serve'])('%s exits 2 on an endless loop, with the file and the line', async (command) => {
  saved('loop.js', 'function shouldSend() {\n  for (;;) {}\n}');
  const { code, stderr } = await kvlab([command, 'leak', '--policy', 'loop.js']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('loop.js: line 2: shouldSend ran for too long')]);
});

test('a policy file may be UTF-16, and must be there, not empty and not huge', async () => {
  const path = saved('wide.js', '');
  expect((await onCpu('leak', '--policy', path)).stderr).toContain('The policy is empty');
  writeFileSync(path, `\uFEFF${FIXED}`, 'utf16le');
  expect((await onCpu('leak', '--policy', path)).code).toBe(0);
  expect((await onCpu('leak', '--policy', 'absent.js')).stderr).toContain('absent.js: Cannot read it');
  await expect(explore('leak', { policy: FIXED.padEnd(20_001) })).rejects.toThrow('Use 20,000 or fewer');
});

test('a served lane follows its policy, and says so when that fails', async () => {
  const policy = 'const shouldAdmit = (r) => r.promptTokens === 3 ? r.no() : !r.pendingRejection;';
  const served = await serve('leak', { policy, lane: 'buggy', speed: 1000 });
  onTestFinished(served.close);
  const ask = async (words) => {
    const body = JSON.stringify({ prompt: ' a'.repeat(words), max_tokens: 2 });
    const headers = { 'content-type': 'application/json' };
    const response = await fetch(`${served.lanes[0].url}/v1/completions`, { method: 'POST', body, headers });
    return [response.status, (await response.json()).error?.code];
  };
  expect([await ask(10), await ask(130), await ask(2), await ask(10)]).toEqual([
    [200, undefined],
    [400, 'prefill_bad_request'],
    [500, 'policy_failed'],
    [500, 'policy_failed'],
  ]);
});

test('check and replay do not vouch for a lane whose policy they do not run', async () => {
  const leak = oneLane({}, [{}], { rejection: 'at-admission' });
  const file = saved('own.json', { ...leak, lanes: [{ ...leak.lanes[0], policy: 'const shouldAdmit = () => true;' }] });
  const codeOf = async (path) => (await kvlab(['check', path])).code;
  expect([await codeOf(saved('plain.json', leak)), await codeOf(file)]).toEqual([0, 3]);
  const { code, stderr } = await kvlab(['replay', saved('trace.csv', 'input_length\n10\n'), '--fleet', file]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('is not run in a replay')]);
});

test('pages that a policy never frees are a finding, and stop a warm-up', { tags: ['slow'] }, async () => {
  const never = saved('never.js', `${FIXED} const shouldRelease = () => false;`);
  expect(await onCpu('leak', '--policy', never)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('never freed its pages'),
  });
  expect((await onCpu('everyday', '--policy', never, '--json')).stdout).toContain('Have shouldRelease free them');
  expect(await kvlab(['serve', 'everyday', '--port', '0', '--policy', never])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('stuck while it warms up'),
  });
});
