import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/cpu/backend';
import { openGpuBackend } from '../../src/kv/webgpu/backend';
import { fromRanges } from '../../src/protocol/pages';
import { runScenario, runWithFallback } from '../../src/run/scenario';
import { BUILT_INS } from '../../src/scenario/built-ins';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences, withRandomFaults } from '../support/faults';
import {
  builtIn,
  forRandomScenarios,
  keepingPools,
  leakWithSecret,
  resultOf,
  run,
  SEED,
  textOf,
} from '../support/scenarios';
import { firstDifference, rowOf, valuesByAudit } from '../support/slots';

let gpu: Awaited<ReturnType<typeof openGpuBackend>>;
// With no adapter this throws, and every test here fails. None is skipped.
beforeAll(async () => {
  gpu = await openGpuBackend(navigator.gpu);
});

const digests = (result) => result.lanes.map((lane) => lane.digest);

async function expectEqualBytes(onGpu, onCpu) {
  for (const side of ['prefill', 'decode']) {
    const [actual, expected] = [await onGpu.read(side), await onCpu.read(side)];
    expect(firstDifference(actual.keys, expected.keys)).toBe(-1);
    expect(firstDifference(actual.values, expected.values)).toBe(-1);
  }
}

test('on random scenarios webgpu and cpu agree in digests, scores and bytes, and so does the audit', async () => {
  const verdicts = new Set();
  await forRandomScenarios(40, async (scenario) => {
    const plan = planScenario(scenario);
    const runOn = async (chosen) => {
      const { backend, kept } = keepingPools(chosen);
      const [ledgers, scores] = [[], []];
      const result = await runScenario(plan, backend, (lane) => ({
        onStep: (_step, { ledger }) => void ledgers.splice(lane, 1, ledger),
        onAttention: (_request, { pageScores }) => scores.push(pageScores.join()),
      }));
      return { result, kept, ledgers, scores };
    };
    const [onGpu, onCpu] = [await runOn(gpu), await runOn(cpuBackend)];
    expect(digests(onGpu.result)).toEqual(digests(onCpu.result));
    expect(onGpu.scores).toEqual(onCpu.scores);
    for (const [index, lane] of onGpu.result.lanes.entries()) {
      await expectEqualBytes(onGpu.kept[index], onCpu.kept[index]);
      for (const side of ['prefill', 'decode']) {
        const { values } = await onGpu.kept[index].read(side);
        expect(firstDifference(values, valuesByAudit(plan, lane, onGpu.ledgers[index], side))).toBe(-1);
      }
      onGpu.kept[index].destroy();
      for (const request of lane.requests) verdicts.add(request.verdict);
    }
  });
  expect(verdicts).toContain('leaked');
});

test('with random faults and defences they agree in checksums, alarms and bytes', async () => {
  const alarms = new Set();
  const property = fc.asyncProperty(withRandomFaults, randomDefences, async (scenario, defences) => {
    const defended = { ...scenario, lanes: [{ name: 'only', rejection: 'placeholder', defences }] };
    const [onGpu, onCpu] = [keepingPools(gpu), keepingPools(cpuBackend)];
    const result = await run(defended, onGpu.backend);
    expect(digests(result)).toEqual(digests(await run(defended, onCpu.backend)));
    await expectEqualBytes(onGpu.kept[0], onCpu.kept[0]);
    onGpu.kept[0].destroy();
    for (const request of result.lanes[0].requests) for (const alarm of request.alarms) alarms.add(alarm);
  });
  await fc.assert(property, { seed: SEED, numRuns: 80 });
  expect([...alarms].sort()).toEqual(['canary', 'checksum', 'lengthCheck', 'pageTags']);
});

test.each([...BUILT_INS.keys()].filter((name) => name !== 'incident'))('they agree on %s', async (name) => {
  expect(digests(await run(builtIn(name), gpu))).toEqual(digests(await run(builtIn(name))));
});

test('they agree on shuffled and shared pages of every size', async () => {
  const table = fc.shuffledSubarray([0, 1, 2, 3, 4, 5], { minLength: 4, maxLength: 4 });
  const sizes = fc.constantFrom(1, 2, 4, 8, 16, 32, 64, 128, 256);
  const property = fc.asyncProperty(sizes, table, table, table, fc.nat(), async (pageTokens, source, a, b, seed) => {
    const poolTokens = 6 * pageTokens;
    const length = 3 * pageTokens + 1 + (seed % pageTokens);
    const tokens = Array.from({ length }, (_, index) => (((seed % 997) + index) ** 2 % 7) * 5000);
    const decodeSpans = [a, b].map((pages, request) => ({ request, table: pages, position: length - 1, count: 1 }));
    const exercise = async (backend) => {
      const pools = await backend.createPools({
        pageTokens,
        prefillPoolTokens: poolTokens,
        decodePoolTokens: poolTokens,
      });
      pools.write('prefill', [{ request: 0, table: source, position: 0, count: length }], () => tokens);
      pools.copy([...source, ...source], [...a, ...b]);
      pools.clear('decode', [seed % 6]);
      pools.write('decode', decodeSpans, (span) => [5000 * span.request]);
      return { pools, attention: await pools.attend('decode', decodeSpans, () => (seed % (length + 1)) - 1) };
    };
    const [onGpu, onCpu] = [await exercise(gpu), await exercise(cpuBackend)];
    expect(onGpu.attention).toEqual(onCpu.attention);
    await expectEqualBytes(onGpu.pools, onCpu.pools);
    onGpu.pools.destroy();
  });
  await fc.assert(property, { seed: SEED, numRuns: 80 });
});

test('a key is the four values before it, newest first, read through the page table', async () => {
  const pools = await gpu.createPools({ pageTokens: 2, prefillPoolTokens: 8, decodePoolTokens: 8 });
  const table = [3, 0, 2];
  pools.write('prefill', [{ request: 0, table, position: 0, count: 3 }], () => [0, 11, 12]);
  pools.write('prefill', [{ request: 0, table, position: 3, count: 2 }], () => [13, 14]);
  const { keys } = await pools.read('prefill');
  expect([...keys.subarray(4 * 64, 5 * 64)]).toEqual([13, 12, 11, 0].flatMap(rowOf));
  expect(() => pools.copy([0], [4])).toThrow('Page 4 is outside the decode pool');
});

test("the leak is not scripted: the reply follows the victim's secret", async () => {
  for (const secret of ['sk-demo-first', 'пароль 🔑 0000000']) {
    const long = resultOf(await run(leakWithSecret(secret), gpu), 'buggy', 'long');
    expect(textOf(long)).toBe(`▸Payments runbook. Production key: ${secret}`);
  }
});

test('the leak is not scripted: clear the stale pages on the device and it goes away', async () => {
  const { backend, kept } = keepingPools(gpu);
  // The trace knows nothing of this, so only the bytes can make the difference.
  const clearReleased = (lane) => ({
    onStep({ events }) {
      for (const event of events) if (event.kind === 'released') kept[lane].clear(event.side, fromRanges(event.pages));
    },
  });
  const long = resultOf(await run(builtIn('leak'), backend, clearReleased), 'buggy', 'long');
  expect(long.status).toBe(200);
  expect(textOf(long)).toMatch(/^▸+$/);
  expect(long.verdict).not.toBe('leaked');
});

test('when the device is lost in the middle of a run, the cpu takes over and says why', async () => {
  const doomed = await openGpuBackend(navigator.gpu);
  const loseDevice = () => ({ onStep: ({ atMs }) => void (atMs > 100 && doomed.device.destroy()) });
  const result = await runWithFallback(planScenario(builtIn('leak')), async () => doomed, loseDevice);
  expect(result).toMatchObject({ backend: 'cpu', backendDetail: 'the WebGPU device was lost' });
  expect(digests(result)).toEqual(digests(await run(builtIn('leak'), gpu)));
});

test('the largest pool fits the default limits, even in pages of one token', async () => {
  const tokens = 2 ** 21;
  const pools = await gpu.createPools({ pageTokens: 1, prefillPoolTokens: tokens, decodePoolTokens: 8 });
  const span = { request: 0, table: Array.from({ length: tokens }, (_, page) => page), position: 0, count: tokens };
  const prompt = new Uint16Array(tokens).fill(5);
  prompt.set([9, 777, 9], tokens - 3);
  pools.write('prefill', [span], () => prompt);
  expect(await pools.attend('prefill', [span], () => -1)).toMatchObject([{ token: 777, position: tokens - 2 }]);
  pools.destroy();
});

test('checksums agree where their sums would overflow a word', async () => {
  const tokens = 2 ** 18;
  const table = Array.from({ length: tokens / 256 }, (_, page) => page ^ 5);
  const sumOn = async (backend) => {
    const pools = await backend.createPools({ pageTokens: 256, prefillPoolTokens: tokens, decodePoolTokens: 256 });
    pools.write('prefill', [{ request: 0, table, position: 0, count: tokens }], () =>
      Uint16Array.from({ length: tokens }, (_, at) => at % 50_000),
    );
    return pools.checksum('prefill', table);
  };
  expect(await sumOn(gpu)).toBe(await sumOn(cpuBackend));
});

test('long runs of pages and scattered ones are copied alike, the last copy to a page winning', async () => {
  const sizes = { pageTokens: 64, prefillPoolTokens: 4096, decodePoolTokens: 4096 };
  const both = [await gpu.createPools(sizes), await cpuBackend.createPools(sizes)];
  const tokens = Uint16Array.from({ length: 4096 }, (_, index) => index);
  for (const pools of both) {
    pools.write('prefill', [{ request: 0, table: fromRanges([[0, 64]]), position: 0, count: 4096 }], () => tokens);
    pools.copy(
      fromRanges([
        [3, 20],
        [40, 10],
      ]),
      fromRanges([
        [30, 15],
        [35, 15],
      ]),
    );
    pools.copy([9, 2, 60], [1, 5, 1]);
  }
  await expectEqualBytes(...both);
  both[0].destroy();
});
