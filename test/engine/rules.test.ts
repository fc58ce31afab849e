// The figures here were observed on real SGLang 0.5.18.
import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { fromRanges } from '../../src/protocol/pages';
import { builtIn, eventsOf, ofKind, oneLane, run, textOf } from '../support/scenarios';

const SMALL_PREFILL = {
  rules: 'sglang',
  contextTokens: 1_024,
  pageTokens: 16,
  prefillPoolTokens: 512,
  decodePoolTokens: 2_048,
};
const SMALL_DECODE = { ...SMALL_PREFILL, contextTokens: 2_048, prefillPoolTokens: 1_024, decodePoolTokens: 768 };
const lane = async (...given) => (await run(oneLane(...given), symbolicBackend)).lanes[0];
const statuses = async (deployment, lengths) =>
  Promise.all(
    lengths.map(async (padToTokens) => (await lane(deployment, [{ padToTokens, maxTokens: 2 }])).requests[0].status),
  );

test('two bands of lengths hang, and only under SGLang’s rules', async () => {
  expect(await statuses(SMALL_PREFILL, [494, 495, 505, 506, 1_017, 1_018])).toEqual([200, null, null, 200, 200, 400]);
  expect(await statuses(SMALL_DECODE, [256, 257, 761, 762])).toEqual([200, null, null, 400]);
  expect(await statuses({ ...SMALL_DECODE, reservedDecodeTokens: 8 }, [760, 761])).toEqual([200, null]);
  expect(await statuses({ ...SMALL_PREFILL, rules: undefined }, [505])).toEqual([200]);
});

test.each([
  ['prefill', SMALL_PREFILL, 500],
  ['decode', SMALL_DECODE, 300],
])('a request that hangs on %s blocks the queue until its client leaves', async (_side, deployment, padToTokens) => {
  const behind = async (faults) => (await lane(deployment, [{ padToTokens, faults }, { at: 2_000 }])).requests[1];
  expect((await behind([])).verdict).toBe('stuck');
  const served = await behind([{ kind: 'disconnect', afterMs: 10_000 }]);
  expect([served.verdict, served.firstTokenMs > 10_000]).toEqual(['correct', true]);
});

test('the longest reply leaves a page spare, and may be nothing at all', async () => {
  const sizes = {
    rules: 'sglang',
    contextTokens: 256,
    prefillPoolTokens: 256,
    decodePoolTokens: 192,
    reservedDecodeTokens: 8,
  };
  const reply = async (pageTokens, padToTokens) =>
    (await run(oneLane({ ...sizes, pageTokens }, [{ padToTokens, maxTokens: 60 }]))).lanes[0].requests[0];
  expect([(await reply(16, 152)).replyTokens, (await reply(1, 152)).replyTokens]).toEqual([15, 38]);
  const none = await reply(32, 176);
  expect([none.status, none.replyTokens, textOf(none)]).toEqual([200, 0, '']);
});

test('released pages come back sooner than they must', async () => {
  const pagesOf = async (rules, requests) => {
    const { events } = await eventsOf(oneLane({ rules, reservedDecodeTokens: 0 }, requests));
    const given = ofKind(events, 'allocated').filter(({ worker, request }) => worker === 'decode' && request === 1);
    return given.flatMap(({ pages }) => fromRanges(pages));
  };
  const requests = [40, 20].map((padToTokens) => ({ padToTokens, maxTokens: 1 }));
  expect([await pagesOf('simple', requests), await pagesOf('sglang', requests)]).toEqual([
    [5, 6, 7],
    [0, 1, 2],
  ]);
});

test('router-waits: the engine has refused, and the pages are never given back', async () => {
  const { events, requests } = await eventsOf(builtIn('router-waits'));
  const ofLong = (kind) => ofKind(events, kind).filter(({ request }) => request === 1);
  expect(requests[1]).toMatchObject({ status: null, pagesReserved: 17 });
  expect(['retired', 'released', 'answered'].map((kind) => ofLong(kind).length)).toEqual([1, 0, 0]);
});
