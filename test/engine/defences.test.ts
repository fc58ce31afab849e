import { deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/cpu/backend';
import { symbolicBackend } from '../../src/kv/symbolic';
import { randomDefences, withRandomFaults } from '../support/faults';
import { builtIn, eventsOf, randomScenario, resultOf, run, SEED, textOf } from '../support/scenarios';

test('no mix of defences fails a healthy request, raises an alarm or changes a reply', async () => {
  const property = fc.asyncProperty(randomScenario, randomDefences, async (scenario, defences) => {
    const lanes = [
      { name: 'plain', rejection: 'at-admission' },
      { name: 'defended', rejection: 'at-admission', defences: { ...defences, autoTruncate: false } },
    ];
    for (const backend of [cpuBackend, symbolicBackend]) {
      const [plain, defended] = (await run({ ...scenario, lanes }, backend)).lanes.map((lane) =>
        lane.requests.map((request) => [request.verdict, textOf(request), request.alarms]),
      );
      expect(defended).toEqual(plain);
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 200 });
});

test('whatever the faults, a raising canary lets no reply read a slot that holds a different token', async () => {
  const verdicts = new Set();
  const property = fc.asyncProperty(withRandomFaults, async (scenario) => {
    const lanes = [{ name: 'only', rejection: 'at-admission', defences: { canary: 'raise' } }];
    // Without overlap no other request can write between a check and its read.
    const requests = scenario.requests.map((request) => ({ ...request, at: undefined }));
    for (const request of (await run({ ...scenario, requests, lanes })).lanes[0].requests) {
      verdicts.add(request.verdict);
      expect(['leaked', 'stuck']).not.toContain(request.verdict);
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 150 });
  expect(verdicts).toContain('caught');
});

test('checksum and tags miss a rejected prompt that fits one page; the length check and the canary do not', async () => {
  const scenario = builtIn('one-sided-reject');
  Object.assign(scenario.requests[2], { prompt: 'a b c', padToTokens: undefined });
  const verdictUnder = async (defences) =>
    resultOf(await run({ ...scenario, lanes: [{ name: 'only', rejection: 'placeholder', defences }] }), 'only', 'long')
      .verdict;
  const all = [{ checksum: true }, { pageTags: 'on-write' }, { lengthCheck: true }, { canary: 'raise' }];
  expect(await Promise.all(all.map(verdictUnder))).toEqual(['garbled', 'garbled', 'caught', 'caught']);
});

test('a canary that only logs does so once, and the leak goes on', async () => {
  const scenario = builtIn('leak');
  scenario.lanes[0].defences = { canary: 'log' };
  expect(resultOf(await run(scenario), 'buggy', 'long')).toMatchObject({ verdict: 'leaked', alarms: ['canary'] });
});

test('under deferred release both sides keep their pages until the write has landed', async () => {
  const scenario = builtIn('late-write');
  const { events } = await eventsOf({ ...scenario, lanes: [scenario.lanes[1]] });
  const story = events.filter((event) => event.request === 0 && ['held', 'landed', 'released'].includes(event.kind));
  expect(story.map((event) => `${event.kind} ${event.side ?? ''}`)).toEqual([
    'held prefill',
    'held decode',
    'landed ',
    'released prefill',
    'released decode',
  ]);
});

test('the checksum is Adler-32, as zlib computes it', async () => {
  const pools = await cpuBackend.createPools({ pageTokens: 64, prefillPoolTokens: 256, decodePoolTokens: 64 });
  const table = [3, 0, 2];
  pools.write('prefill', [{ request: 0, table, position: 0, count: 150 }], () =>
    Array.from({ length: 150 }, (_, at) => at * 331),
  );
  const { keys, values } = await pools.read('prefill');
  const slots = table.flatMap((page) => Array.from({ length: 64 }, (_, offset) => page * 64 + offset));
  const bytes = slots.flatMap((slot) => [
    ...keys.subarray(slot * 64, slot * 64 + 64),
    ...values.subarray(slot * 16, slot * 16 + 16),
  ]);
  const stream = deflateSync(Uint8Array.from(bytes));
  expect(await pools.checksum('prefill', table)).toBe(stream.readUInt32BE(stream.length - 4));
});
