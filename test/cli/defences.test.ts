import { expect, test } from 'vitest';
import { kvlab } from '../support/command';

test('matrix --json has a cell for each failure and defence', async () => {
  const { code, stdout } = await kvlab(['matrix', '--json']);
  const { cells, defences, controls } = JSON.parse(stdout);
  expect([code, cells.length]).toEqual([0, 29 * 28]);
  expect(cells).toContainEqual({ scenario: 'early-release', defence: 'pageTags: on-allocate', verdict: 'caught' });
  for (const { status, turnOn, since } of defences)
    expect([!turnOn, !since]).toEqual(Array(2).fill(status !== 'shipped'));
  expect(controls.filter(({ basis }) => basis === 'argument')).toHaveLength(3);
});

test('matrix says in which release a defence shipped', { tags: ['slow'] }, async () => {
  expect((await kvlab(['matrix'])).stdout).toMatch(/^checksum: shipped in SGLang 0.5.21 †/m);
});

test('explore prints a counterexample, and what it saves replays', async () => {
  const found = await kvlab(['explore', 'leak', '--save', 'found.json']);
  expect([found.code, found.stdout]).toEqual([
    1,
    expect.stringMatching(/Violation: long \(law-firm\) reads[\s\S]*1 +arrive note/),
  ]);
  const replayed = await kvlab(['run', 'found.json', '--backend', 'cpu']);
  expect([replayed.code, replayed.stdout]).toEqual([0, expect.stringContaining('leak reproduced, as expected')]);
});

test.each([
  [['late-write', '--lane', 'fixed'], 0, 'exhausted', 'A hold outlasts the writes in flight'],
  [['late-write', '--lane', 'fixed', '--holds-may-expire'], 1, 'violation', 'Not assumed'],
  [['late-write', '--max-states', '50'], 3, 'incomplete', 'Incomplete'],
])('explore %j exits %i', async (args, code, result, words) => {
  const [text, json] = [await kvlab(['explore', ...args]), await kvlab(['explore', ...args, '--json'])];
  expect([text.code, text.stdout]).toEqual([code, expect.stringContaining(words)]);
  expect(text.stdout).not.toMatch(/\bsafe\b/);
  expect(JSON.parse(json.stdout)).toMatchObject({ result, states: expect.any(Number) });
});

test.each([
  [['incident'], 'too much for the search'],
  [['leak', '--lane', 'fixd'], 'Did you mean "fixed"?'],
])('explore %j is bad input', async (args, message) => {
  expect(await kvlab(['explore', ...args])).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
