import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { denseReply } from '../../src/models/copy/reference';
import { BUGS } from '../../src/protocol/bugs';
import { isHarm } from '../../src/protocol/verdicts';
import { planScenario } from '../../src/scenario/plan';
import { randomDefences } from '../support/faults';
import { defendedBy, tieredFleet } from '../support/fleets';
import { runCounted } from '../support/ownership';
import { builtIn, eventsOf, ofKind, oneLane, resultOf, run, SEED, textOf } from '../support/scenarios';

const forAll = (numRuns, ...property) => fc.assert(fc.asyncProperty(...property), { seed: SEED, numRuns });
const leaving = (scenario, times) => ({
  ...scenario,
  requests: scenario.requests.map((request, index) => ({
    ...request,
    faults:
      index % 2 ? request.faults : [...request.faults, { kind: 'disconnect', afterMs: times[index % times.length] }],
  })),
});
const times = fc.array(fc.nat(50), { minLength: 3, maxLength: 5 });

describe('on random fleets with a host tier, adapters, and copies that are late or fail', () => {
  test('every reply equals the dense reference, and the pages add up in every pool at every step', async () => {
    const seen = new Set();
    await forAll(30, tieredFleet, async (scenario) => {
      const { requests } = planScenario(scenario);
      for (const { request, verdict, tokens } of await runCounted(scenario, cpuBackend, seen)) {
        expect(['correct', 'revealed']).toContain(verdict);
        expect(tokens.map(({ token }) => token)).toEqual(
          denseReply(requests[request].tokens, requests[request].maxTokens),
        );
      }
    });
    expect([...seen]).toEqual(expect.arrayContaining(['loaded', 'host-evicted', 'store lost', 'load lost', 'overran']));
  });

  test('no mix of defences fails a request, and with a salt none is revealed', { tags: ['slow'] }, async () => {
    let hostHits = 0;
    await forAll(80, tieredFleet, randomDefences, fc.boolean(), async (scenario, defences, symbolic) => {
      const requests = await runCounted(defendedBy(scenario, defences), symbolic ? symbolicBackend : cpuBackend);
      for (const { verdict, alarms, hostCachedTokens } of requests) {
        expect(defences.cacheSalt ? ['correct'] : ['correct', 'revealed']).toContain(verdict);
        expect(alarms).toEqual([]);
        if (hostCachedTokens > 0) hostHits++;
      }
    });
    expect(hostHits).toBeGreaterThan(40);
  });

  test('a client that leaves during a copy harms nobody, and loses no page', { tags: ['slow'] }, async () => {
    await forAll(80, tieredFleet, times, async (scenario, ms) => {
      const defended = defendedBy(leaving(scenario, ms), { deferredRelease: true, cacheSalt: true });
      expect((await runCounted(defended, cpuBackend)).filter(({ verdict }) => isHarm(verdict))).toEqual([]);
    });
  });

  test('under any bugs the pages still add up, and a wrong reply is never called right', {
    tags: ['slow'],
  }, async () => {
    const verdicts = new Set();
    await forAll(120, tieredFleet, times, fc.subarray([...BUGS]), randomDefences, async (fleet, ms, bugs, defences) => {
      const scenario = { ...leaving(fleet, ms), lanes: [{ ...fleet.lanes[0], bugs, defences }] };
      const { requests } = planScenario(scenario);
      for (const { request, verdict, tokens, status, badSlots } of await runCounted(scenario, cpuBackend)) {
        verdicts.add(verdict);
        // The audit's own account of the slots must find it, as the symbolic back end has nothing else.
        if (status === 200 && badSlots === 0)
          expect(tokens.map(({ token }) => token)).toEqual(denseReply(requests[request].tokens, tokens.length));
      }
    });
    expect([...verdicts]).toEqual(expect.arrayContaining(['leaked', 'exposed', 'garbled', 'caught']));
  });
});

const TIERED = { prefillPoolTokens: 32, prefixCache: true, hostPoolTokens: 64, chunkTokens: 8 };
const saying = (word, more = {}) => ({ tenant: 'a', prompt: ` ${word}`.repeat(24), maxTokens: 2, ...more });
const hitsOf = async (deployment, requests, lane = {}) =>
  (await eventsOf(oneLane({ ...TIERED, ...deployment }, requests, lane))).requests.map(
    ({ cachedTokens, hostCachedTokens }) => `${cachedTokens}/${hostCachedTokens}`,
  );

test('an evicted prompt comes back from the host tier, sooner than it could be computed', async () => {
  const requests = [saying('red'), saying('blue'), saying('red')];
  const waits = async (deployment) =>
    (await eventsOf(oneLane({ ...TIERED, ...deployment }, requests))).requests.map(
      (each) => each.firstTokenMs - each.arrivedMs,
    );
  expect(await hitsOf({}, requests)).toEqual(['0/0', '0/0', '24/24']);
  expect(await hitsOf({ hostPoolTokens: 0 }, requests)).toEqual(['0/0', '0/0', '0/0']);
  expect((await waits({}))[2]).toBeLessThan((await waits({ hostPoolTokens: 0 }))[2]);
});

test('workers share the host tier, which has only what one of them has evicted', async () => {
  const on = (prefillWorker, word) => saying(word, { prefillWorker });
  const fleet = { prefillWorkers: [{}, {}, {}] };
  expect(await hitsOf(fleet, [on(0, 'red'), on(1, 'red'), on(0, 'blue'), on(2, 'red')])).toEqual([
    '0/0',
    '0/0',
    '0/0',
    '24/24',
  ]);
});

test('a host tier that is too small keeps the front of a prompt', async () => {
  expect((await hitsOf({ hostPoolTokens: 16 }, [saying('red'), saying('blue'), saying('red')]))[2]).toBe('16/16');
});

test('a store that fails leaves no entry, and a load that fails is computed again', async () => {
  const losing = (what) => ({ faults: [{ kind: 'lose', what }] });
  expect((await hitsOf({}, [saying('red'), saying('blue', losing('store')), saying('red')]))[2]).toBe('0/0');
  const { requests } = await eventsOf(oneLane(TIERED, [saying('red'), saying('blue'), saying('red', losing('load'))]));
  expect(requests[2]).toMatchObject({ verdict: 'correct', cachedTokens: 0, prefillTokens: 25, pagesTransferred: 4 });
});

test.each([
  [{ adapter: 'x' }, { adapter: 'x' }, '24/24'],
  [{ adapter: 'x' }, { adapter: 'y' }, '0/0'],
  [{ adapter: 'x' }, {}, '0/0'],
  [{ cacheSalt: 'x' }, { cacheSalt: 'x' }, '24/24'],
  [{ cacheSalt: 'x' }, { cacheSalt: 'y' }, '0/0'],
  [{ adapter: 'x' }, { cacheSalt: 'x' }, '0/0'],
  [{ adapter: 'x', cacheSalt: 'yz' }, { adapter: 'xy', cacheSalt: 'z' }, '0/0'],
])('the host tier’s key tells %j from %j: %s', async (first, again, hit) => {
  expect((await hitsOf({}, [saying('red', first), saying('blue'), saying('red', again)]))[2]).toBe(hit);
});

test('a policy is told the adapter, and its key takes the place of the engine’s, bugs and all', async () => {
  const scenario = builtIn('wrong-adapter');
  const verdictUnder = async (key) => {
    const policy = `const cacheKey = ({ parentKey, tokens, adapter }) => ${key};`;
    return (await eventsOf({ ...scenario, lanes: [{ ...scenario.lanes[0], policy }] })).requests[1].verdict;
  };
  expect([await verdictUnder('[parentKey, tokens]'), await verdictUnder('[parentKey, tokens, adapter]')]).toEqual([
    'exposed',
    'correct',
  ]);
});

test('a wrong adapter’s reply is computed: it follows the adapter’s name, and is no leak of text', async () => {
  const replyUnder = async (adapter) => {
    const scenario = builtIn('untagged-key');
    Object.assign(scenario.requests[0], { adapter });
    Object.assign(scenario.requests[1], { cacheSalt: adapter });
    return resultOf(await run(scenario), 'buggy', 'customer');
  };
  const [one, other] = [await replyUnder('toyshop'), await replyUnder('bakery')];
  expect(new Set([textOf(one), textOf(other), ' thirty days from the sale']).size).toBe(3);
  expect([one.verdict, other.verdict]).toEqual(['exposed', 'exposed']);
});

test.each(['early-read', 'failed-load', 'late-store', 'late-load', 'early-send', 'source-reused'])(
  '%s quotes whatever secret the stranger had',
  async (name) => {
    const scenario = JSON.parse(JSON.stringify(builtIn(name)).replace('xLm9', 'xLm4'));
    const leaked = (await eventsOf(scenario)).requests.filter(({ verdict }) => verdict === 'leaked');
    expect(leaked.map(textOf)).toEqual([': sk-demo-Q7f2xLm4']);
  },
);

test('a chunk that read pages before their load is found out, though the load lands before the last chunk', async () => {
  const long = (word, more) =>
    saying(word, { tenant: word, prompt: ` ${word}`.repeat(16) + ' end'.repeat(8), ...more });
  const early = { prompt: ' red'.repeat(16) + ' other'.repeat(8), faults: [{ kind: 'delay', what: 'load', byMs: 13 }] };
  const scenario = oneLane({ ...TIERED, transfer: 'pull' }, [long('red'), long('blue'), long('red', early)], {
    bugs: ['load-not-awaited'],
  });
  const { events, requests } = await eventsOf(scenario);
  const order = events.filter(
    ({ request, kind, from }) => request === 2 && (kind === 'prefilled' || (kind === 'landed' && from === 'host')),
  );
  expect([order.map(({ kind }) => kind), requests[2].verdict]).toEqual([
    ['prefilled', 'landed', 'prefilled'],
    'exposed',
  ]);
});

test('work that is queued harms only a transfer, as decode’s own steps run behind it', async () => {
  const requests = [saying('red', { at: 0 }), saying('blue', { at: 0, maxTokens: 30, prompt: 'a b' })];
  const lane = { bugs: ['step-not-awaited', 'zeroing-not-awaited'], defences: { zeroOnRelease: true } };
  const result = await eventsOf(oneLane({ decodePoolTokens: 72, asyncScheduling: true }, requests, lane));
  expect([ofKind(result.events, 'queued').length, ...result.requests.map(({ verdict }) => verdict)]).toEqual([
    4,
    'correct',
    'correct',
  ]);
});

test.each([
  [{ hostPoolTokens: 4 }, {}, /deployment.hostPoolTokens: is less than one page/],
  [{}, { bugs: ['load-not-awated'] }, /lanes\[0\].bugs\[0\]: must be one of/],
])('a host tier that cannot run is refused: %#', (deployment, lane, message) => {
  expect(() => planScenario(oneLane({ ...TIERED, ...deployment }, [{}], lane))).toThrow(message);
});
