import { describe, expect, test } from 'vitest';
import { eventsOf, ofKind, oneLane } from '../support/scenarios';

const leavesAfter = (afterMs) => ({ maxTokens: 30, faults: [{ kind: 'disconnect', afterMs }] });
const messagesIn = (events) => ofKind(events, 'sent').map(({ message, to }) => `${message.kind} ${to}`);

test('a request that is cancelled in the admission queue is swept out with no error of its own', async () => {
  const { events } = await eventsOf(oneLane({}, [leavesAfter(0)]));
  expect(messagesIn(events)).toEqual(['request prefill', 'request decode', 'abort prefill', 'abort decode']);
  expect(ofKind(events, 'closed')).toHaveLength(2);
});

test('a client that leaves mid-reply has no write on its way, so nothing is held', async () => {
  const { events, requests } = await eventsOf(oneLane({}, [leavesAfter(70)], { defences: { deferredRelease: true } }));
  expect([requests[0].verdict, requests[0].decodeSteps, ofKind(events, 'held')]).toEqual(['aborted', 2, []]);
});

describe('a patient proxy', () => {
  const patient = { defences: { patientProxy: true } };

  test('passes a disconnect on at the first token, and decode then stops', async () => {
    const { events } = await eventsOf(oneLane({}, [leavesAfter(5)], patient));
    expect(messagesIn(events).slice(-2)).toEqual(['first-token router', 'abort decode']);
    expect(ofKind(events, 'decoded')).toEqual([]);
  });

  test('cancels prefill if decode refuses after the client has left', async () => {
    const { events } = await eventsOf(
      oneLane({ decodePoolTokens: 16 }, [{ ...leavesAfter(0), padToTokens: 20 }], patient),
    );
    expect(messagesIn(events).slice(-2)).toEqual(['error router', 'abort prefill']);
  });
});
