import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { check, explore, run, serve } from '../../src/api';
import { BUILT, kvlab, saved } from '../support/command';
import { SECRET, startUp } from '../support/logs';
import { builtIn } from '../support/scenarios';

const printed = async (...args) => JSON.parse((await kvlab([...args, '--json'])).stdout);

test('each function resolves to what its command prints', async () => {
  const [text, decode] = [startUp('prefill', 2048), saved('d.log', startUp('decode', 8192))];
  const name = saved('p.log', text);
  const told = ['--engine-version', '0.5.18', '--engine-version', 'none', '--deferred-release', 'off'];
  const commands = Promise.all([
    printed('run', 'leak', '--backend', 'cpu'),
    printed('explore', 'late-write', '--max-states', '50'),
    printed('check', name, decode, ...told),
  ]);
  expect([
    await run(builtIn('leak'), { backend: 'cpu' }),
    await explore('late-write', { maxStates: 50 }),
    await check([{ name, text }, decode], { engineVersion: ['v0.5.18', null], deferredRelease: false }),
  ]).toStrictEqual(await commands);
});

test('check takes one file without a list, and a scenario as data', async () => {
  expect([(await check('leak')).result, (await check(builtIn('leak'))).result]).toEqual(['risk', 'risk']);
});

test.each([
  [() => run('leek'), 'Did you mean "leak"?'],
  [() => run({ ...builtIn('leak'), lanes: [] }), /^lanes: /],
  [() => run('leak', { backnd: 'cpu' }), /^options.backnd: .*"backend"/],
  [() => explore('leak', { lane: 'fixd' }), /^options.lane: names no lane/],
  [() => run(JSON.stringify({ title: SECRET })), /^scenario: /],
  [() => serve({ port: 0 }), /^scenario: .*Options come after/],
  [() => check([]), 'at least one file'],
  [() => check(['leak'], { engineVersion: 'latest' }), /^options.engineVersion.*like 0\.5\.18/],
  [() => check(['leak'], { engineVersion: ['0.5.1', '0.5.2'] }), /^options.engineVersion: is given 2 times for 1 file/],
  [() => check([startUp('prefill', 2048)]), '{ name, text }'],
  [() => check([{ name: 'a.log', text: Buffer.from(SECRET) }]), /^text: /],
  [() => serve('leak', { port: 65_535 }), /^options.port: leaves no room/],
])('bad input rejects, and names its cause: %# %s', async (call, cause) => {
  const error = await call().catch((thrown) => thrown);
  expect([error.name, error.message.includes(SECRET)]).toEqual(['InputError', false]);
  expect(error.message).toMatch(cause);
});

test('serve --json prints one line, and logs beside it', async () => {
  const child = spawn(process.execPath, [BUILT, 'serve', '--json', '--port', '0']);
  onTestFinished(() => child.kill());
  const line = String(await once(child.stdout, 'data'));
  const { lanes } = JSON.parse(line);
  expect([line.split('\n').length, lanes.map(({ name }) => name)]).toEqual([2, ['buggy', 'fixed']]);
  await fetch(`${lanes[1].url}/v1/completions`, { method: 'POST', body: '{"prompt":"a b a","max_tokens":1}' });
  expect(String(await once(child.stderr, 'data'))).toMatch(/^fixed: .*200 correct/);
});
