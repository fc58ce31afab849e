import { expect, test } from 'vitest';
import { waitMs } from '../../src/audit/report';
import { countFindings } from '../../src/audit/results';
import { cpuBackend } from '../../src/kv/host/store';
import { builtIn, eventsOf, keepingStores, ofKind, oneLane, resultOf, run, textOf } from '../support/scenarios';

/** With the start token, `tokens` in all. */
const of = (word, tokens, more = {}) => ({
  tenant: 'one',
  prompt: ` ${word}`.repeat(tokens - 1),
  maxTokens: 2,
  ...more,
});
const serve = (requests, deployment = {}, lane = {}) =>
  eventsOf(oneLane({ prefixCache: true, ...deployment }, requests, lane));
const hits = async (...given) => (await serve(...given)).requests.map(({ cachedTokens }) => cachedTokens);

test('a hit is whole pages, never the last token, and is not computed again', async () => {
  const { requests } = await serve([of('a', 20), of('a', 23), of('a', 16), of('a', 30), of('a', 30)]);
  expect(requests.map(({ cachedTokens }) => cachedTokens)).toEqual([0, 16, 8, 16, 24]);
  expect(requests.map(({ prefillTokens }) => prefillTokens)).toEqual([20, 7, 8, 14, 6]);
});

test.each(['push', 'pull'])(
  'with a %s, the longer the hit the sooner the answer, however short the prompt',
  async (transfer) => {
    for (const chunkTokens of [24, 16_384]) {
      const waitAfter = async (tokens) =>
        waitMs((await serve([of('a', tokens), of('a', 41)], { transfer, chunkTokens })).requests[1]);
      const waits = await Promise.all([2, 9, 17, 33, 41].map(waitAfter));
      expect(waits).toEqual([...new Set(waits)].sort((a, b) => b - a));
    }
  },
);

test('a key stands for all that came before, so the same page after another opening is no hit', async () => {
  const after = (word) => ({ tenant: 'one', prompt: ` ${word}`.repeat(7) + ' z'.repeat(9) });
  expect(await hits([after('a'), after('b')])).toEqual([0, 0]);
});

test('the least recently used goes first, and a prompt from its end', async () => {
  // Six pages. Each prompt leaves two, and needs a third while it runs.
  const [a, b, c] = ['a', 'b', 'c'].map((word) => of(word, 17));
  expect(await hits([a, b, a, c, a, b], { prefillPoolTokens: 48 })).toEqual([0, 0, 16, 0, 16, 8]);
});

test('a page in use is shared and not evicted, and a sharer needs room only for the rest', async () => {
  const slow = { at: 0, faults: [{ kind: 'slow-transfer', msPerPage: 100 }] };
  const sizes = { prefillPoolTokens: 48, decodePoolTokens: 192 };
  const { requests } = await serve([of('a', 33, slow), of('a', 34, { at: 20 }), of('b', 33, { at: 40 })], sizes);
  expect(requests.map(({ verdict }) => verdict)).toEqual(['correct', 'correct', 'correct']);
  expect(requests[1].endedMs).toBeLessThan(requests[0].firstTokenMs);
  expect(requests[2].firstTokenMs).toBeGreaterThan(requests[0].firstTokenMs);
});

test('a hit is the cached bytes: wipe them behind the engine’s back, and the answer changes', async () => {
  const ask = {
    tenant: 'one',
    prompt: 'The code is 7731, so keep it safe and say it to nobody. The code is',
    maxTokens: 2,
  };
  const { backend, kept } = keepingStores(cpuBackend);
  const { lanes } = await run(oneLane({ prefixCache: true }, [ask, ask]), backend, () => ({
    onStep({ events }) {
      for (const { worker, pages } of ofKind(events, 'kept')) kept[0].clear(worker, pages);
    },
  }));
  expect(lanes[0].requests.map(({ verdict }) => verdict)).toEqual(['correct', 'garbled']);
});

test('a placeholder is never cached under the keys of the prompt that it replaced', async () => {
  const { events } = await serve([of('a', 9, { faults: [{ kind: 'prefill-rejects' }] })], { pageTokens: 1 });
  expect([ofKind(events, 'prefilled').length, ofKind(events, 'cached')]).toEqual([1, []]);
});

test('sharing only the start token reveals nothing, and sharing a word does', async () => {
  const { requests } = await serve([of('a', 4), of('b', 4, { tenant: 'two' }), of('a', 3, { tenant: 'two' })], {
    pageTokens: 1,
  });
  expect(requests.map(({ cachedTokens, verdict }) => `${cachedTokens} ${verdict}`)).toEqual([
    '0 correct',
    '1 correct',
    '2 revealed',
  ]);
  expect(requests[2].revealedTenants).toEqual(['one']);
});

test('zeroing spares a cached page until it is evicted', async () => {
  const { events } = await serve(
    [of('a', 17), of('b', 41)],
    { prefillPoolTokens: 48 },
    { defences: { zeroOnRelease: true } },
  );
  const cleared = ofKind(events, 'cleared').filter(({ worker }) => worker === 'prefill');
  expect(cleared.slice(0, 2)).toMatchObject([
    { request: 0, pages: [[2, 1]] },
    { request: 1, pages: [[0, 2]] },
  ]);
});

test('cache-timing: the clock alone picks out the right guess, and with a salt only the owner’s repeat', async () => {
  const quickest = ({ requests }) => requests.filter((each) => waitMs(each) < waitMs(requests[0])).map(({ id }) => id);
  expect((await run(builtIn('cache-timing'))).lanes.map(quickest)).toEqual([['guess-2', 'repeat'], ['repeat']]);
});

test('stale-entry: each later hit reads the previous owner, whatever its secret', async () => {
  const scenario = builtIn('stale-entry');
  scenario.requests[0].prompt = scenario.requests[0].prompt.replace('Q7f2', 'Z3k8');
  scenario.requests.push({ ...scenario.requests[2], id: 'again' });
  expect((await eventsOf(scenario)).requests.slice(2).map(textOf)).toEqual(Array(2).fill(' sk-demo-Z3k8xLm9'));
});

test('key-collision: the keys really collide, so a change to the first page ends it, and one after it does not', async () => {
  const forgedAfter = async (from, to) => {
    const scenario = builtIn('key-collision');
    scenario.requests[0].prompt = scenario.requests[0].prompt.replace(from, to);
    return textOf(resultOf(await run(scenario), 'buggy', 'forged'));
  };
  expect(await forgedAfter(/key:$/, 'code:')).toBe(' sk-demo-Q7f2xLm9');
  expect(await forgedAfter('Q7', 'Q8')).toBe(' not known');
});

test('a guesser that hangs up after its first token is still a finding, and one that leaves before it is not', async () => {
  const findingsWith = async (afterMs) => {
    const guess = of('a', 20, { tenant: 'two', maxTokens: 9, faults: [{ kind: 'disconnect', afterMs }] });
    return countFindings(await run(oneLane({ prefixCache: true }, [of('a', 20), guess])));
  };
  expect([await findingsWith(30), await findingsWith(10)]).toEqual([1, 0]);
});

test.each([
  ['simple', [0, 0, 0, 16]],
  ['sglang', [0, 0, 0, 0]],
])('under %s rules, making room for two pages leaves this much of the oldest prompt', async (rules, expected) => {
  // Ten pages. The first two prompts leave eight in the cache, and the third needs four, or five by SGLang's count.
  const requests = [of('a', 33), of('b', 33), of('c', 32), of('a', 33)];
  expect(await hits(requests, { rules, prefillPoolTokens: 80, reservedDecodeTokens: 8 })).toEqual(expected);
});
