import { expect, test } from 'vitest';
import { builtIn, eventsOf, ofKind, oneLane, resultOf, run, textOf } from '../support/scenarios';

const pulling = (requests, deployment = {}, lane = {}) =>
  eventsOf(oneLane({ transfer: 'pull', ...deployment }, requests, lane));
const storyOf = (events, kinds) =>
  events.filter(({ kind }) => kinds.includes(kind)).map(({ worker, kind }) => `${worker} ${kind}`);

test('prefill goes first and keeps its pages, until decode has made room and read them', async () => {
  const { events } = await pulling([{ padToTokens: 20, maxTokens: 2 }]);
  expect(storyOf(events, ['allocated', 'leased', 'posted', 'landed', 'released'])).toEqual([
    'prefill allocated',
    'prefill leased',
    'decode allocated',
    'decode posted',
    'decode landed',
    'prefill released',
    'decode released',
  ]);
});

test('a lease ends on its timer, unless decode has said that it is waiting', async () => {
  const queued = [0, 1].map((at) => ({ at, padToTokens: 30, maxTokens: 20 }));
  const { events } = await pulling(queued, { leaseMs: 100 });
  expect(ofKind(events, 'lease-expired')).toMatchObject([{ request: 1, atMs: ofKind(events, 'leased')[1].atMs + 100 }]);
  const kept = await pulling(queued, { leaseMs: 100 }, { defences: { leaseHeartbeat: true } });
  expect(ofKind(kept.events, 'lease-expired')).toEqual([]);
});

test('an offer that decode no longer wants is given back at once', async () => {
  const { events, requests } = await pulling([{ padToTokens: 20, faults: [{ kind: 'disconnect', afterMs: 13 }] }]);
  expect(requests[0].verdict).toBe('aborted');
  expect(storyOf(events, ['leased', 'lease-expired', 'released'])).toEqual(['prefill leased', 'prefill released']);
});

test.each([
  ['late-write', { deferredRelease: true }],
  ['false-drain', { deferredRelease: true, strictDrain: true }],
])(
  'pulling is no escape from %s: a posted read lands late too, and the same defence stops it',
  async (name, defences) => {
    const scenario = builtIn(name);
    scenario.deployment.transfer = 'pull';
    const result = await run(scenario);
    expect(scenario.lanes[1].defences).toEqual(defences);
    expect(resultOf(result, 'buggy', 'note').exposedTenants).toEqual(['payments']);
    expect(resultOf(result, 'fixed', 'note').verdict).toBe('correct');
  },
);

test('lease-expires: decode is given the key of the request that had the pages next', async () => {
  const result = await run(builtIn('lease-expires'));
  expect(['buggy', 'fixed'].map((lane) => textOf(resultOf(result, lane, 'note')))).toEqual([
    ' sk-demo-Q7f2xLm9',
    ' sk-demo-Bn41Hh70',
  ]);
});

test('false-drain: the hold ends before the write lands, and with the fix on its timer', async () => {
  const scenario = builtIn('false-drain');
  const ownStory = async (lane) =>
    storyOf(
      (await eventsOf({ ...scenario, lanes: [lane] })).events.filter(({ request }) => request === 0),
      ['held', 'landed', 'expired', 'released'],
    ).slice(1);
  expect(await ownStory(scenario.lanes[0])).toEqual(['decode held', 'decode released', 'prefill landed']);
  expect(await ownStory(scenario.lanes[1])).toEqual([
    'decode held',
    'prefill landed',
    'decode expired',
    'decode released',
  ]);
});

test.each(['push', 'pull'])(
  'half of a partial %s lands, however it is batched, and the length check passes it',
  async (transfer) => {
    const request = { padToTokens: 40, faults: [{ kind: 'partial-transfer' }] };
    for (const maxTransferPages of [null, 1, 3]) {
      const { requests } = await pulling(
        [request],
        { transfer },
        { defences: { lengthCheck: true, maxTransferPages } },
      );
      expect(requests[0]).toMatchObject({ status: 200, verdict: 'garbled', pagesReserved: 5, pagesTransferred: 2 });
    }
  },
);
