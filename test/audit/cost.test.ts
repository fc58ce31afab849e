import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { oneLane, run } from '../support/scenarios';

const costOf = async (defences, request) => {
  const sizes = { contextTokens: 8_192, pageTokens: 64, prefillPoolTokens: 8_192, decodePoolTokens: 8_192 };
  return (await run(oneLane(sizes, [request], { defences }), symbolicBackend)).lanes[0].cost;
};

test('each step checks every mark twice, and writes one', async () => {
  const request = { padToTokens: 100, maxTokens: 3 };
  // The prompt's marks are written, then carried in two whole pages.
  expect((await costOf({ canary: 'raise' }, request)).bytesTouched).toBe(
    16 * (100 + 128 + (100 + 1 + 101) + (101 + 1 + 102)),
  );
  expect((await costOf({ pageTags: 'on-write' }, request)).bytesTouched).toBe(16 * (2 + 2 + 2 * (2 + 1 + 2)));
  expect((await costOf({ zeroOnRelease: true }, request)).bytesTouched).toBe(2 * 128 * 80);
});

test('steps too small to take a millisecond add up', async () => {
  const request = { padToTokens: 5_000, maxTokens: 101 };
  expect((await costOf({}, request)).outputTokenMs).toBe(20);
  // 5,050 canaries of 16 bytes, twice, at 800 kB a millisecond.
  expect((await costOf({ canary: 'raise' }, request)).outputTokenMs).toBe(20.2);
});

test('a reply of one token has a time to that token, and none between tokens', async () => {
  expect(await costOf({}, { maxTokens: 1 })).toMatchObject({ firstTokenMs: 20, outputTokenMs: null });
});

test('pages count as held from the answer to their release, and a client that left waits for nothing', async () => {
  const faults = [{ kind: 'disconnect', afterMs: 5 }];
  // Both pages are on both workers from 14 ms; before that, only decode has them. The proxy's abort arrives at 22.
  expect(await costOf({ patientProxy: true }, { padToTokens: 100, faults })).toMatchObject({
    heldPageMs: 2 * 17 + 2 * 5,
    firstTokenMs: null,
  });
});
