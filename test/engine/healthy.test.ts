import { describe, expect, test } from 'vitest';
import { tokenize } from '../../src/models/copy/tokenizer';
import { countPages } from '../../src/protocol/pages';
import { describeCut } from '../../src/text/verdicts';
import { eventsOf, ofKind, oneLane } from '../support/scenarios';

describe('a healthy request', () => {
  test('decode allocates first, and prefill sends each chunk as whole pages', async () => {
    const { events } = await eventsOf(oneLane({ chunkTokens: 20 }, [{ padToTokens: 37, maxTokens: 2 }]));
    expect(ofKind(events, 'allocated').map((event) => event.worker)).toEqual(['decode', 'prefill']);
    expect(ofKind(events, 'prefilled').map((event) => event.count)).toEqual([16, 16, 5]);
    expect(ofKind(events, 'landed').map((event) => countPages(event.target))).toEqual([2, 2, 1]);
    expect(ofKind(events, 'landed')[0].atMs).toBeGreaterThan(ofKind(events, 'posted')[0].atMs);
  });

  test('requests that overlap are decoded in one batch', async () => {
    const { events } = await eventsOf(
      oneLane(
        {},
        [0, 1, 2].map((at) => ({ at, maxTokens: 6 })),
      ),
    );
    expect(ofKind(events, 'decoded').map((event) => event.requests)).toContainEqual([0, 1, 2]);
  });

  test('a full pool makes the next request wait, and a small one does not jump the queue', async () => {
    const big = { padToTokens: 40, maxTokens: 8 };
    const { events } = await eventsOf(
      oneLane({}, [
        { at: 0, ...big },
        { at: 1, ...big },
        { at: 2, maxTokens: 1 },
      ]),
    );
    const turns = events.filter((event) => event.worker === 'decode' && ['admitted', 'closed'].includes(event.kind));
    expect(turns.slice(0, 4).map((event) => `${event.kind} ${event.request}`)).toEqual([
      'admitted 0',
      'closed 0',
      'admitted 1',
      'admitted 2',
    ]);
  });

  test('decode clips the output to its pool', async () => {
    const { requests } = await eventsOf(oneLane({ decodePoolTokens: 32 }, [{ padToTokens: 20, maxTokens: 40 }]));
    expect(requests[0]).toMatchObject({ verdict: 'correct', replyTokens: 12 });
    expect(describeCut(requests[0])).toBe('Decode’s pool cut the reply short, at 12 of 40 tokens.');
  });

  test('a reply that ends at its stop string, or at its own length, was not cut short', async () => {
    const asks = [{ maxTokens: 40, prompt: ' x y x', stop: ' y' }, { maxTokens: 12 }];
    const { requests } = await eventsOf(
      oneLane(
        { decodePoolTokens: 32 },
        asks.map((ask) => ({ padToTokens: 20, ...ask })),
      ),
    );
    expect(requests.map(describeCut)).toEqual([null, null]);
  });

  test('a batch is in the order of arrival, though the later transfer ended first', async () => {
    const slow = { at: 0, maxTokens: 3, faults: [{ kind: 'slow-transfer', msPerPage: 40 }] };
    const { events } = await eventsOf(oneLane({}, [slow, { at: 0, maxTokens: 8 }]));
    expect(ofKind(events, 'started').map((event) => event.request)).toEqual([1, 0]);
    expect(ofKind(events, 'decoded').map((event) => event.requests)).toContainEqual([0, 1]);
  });

  test('the first token and its cursor travel in the report of the transfer', async () => {
    const { events } = await eventsOf(oneLane({}, [{ prompt: ' x y x', maxTokens: 2 }]));
    const { message } = events.find((event) => event.message?.kind === 'transfer-done');
    expect(message.carry).toEqual({ token: tokenize(' y')[0], cursor: 2 });
  });

  test('prompt and output may fill the context, and no more', async () => {
    const { requests } = await eventsOf(
      oneLane(
        {},
        [14, 15].map((maxTokens) => ({ padToTokens: 50, maxTokens })),
      ),
    );
    expect(requests.map((request) => request.status)).toEqual([200, 400]);
  });
});
