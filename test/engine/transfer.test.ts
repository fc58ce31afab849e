import { expect, test } from 'vitest';
import { countPages } from '../../src/protocol/pages';
import { caseFile } from '../support/cases';
import { builtIn, eventsOf, ofKind, oneLane, run } from '../support/scenarios';

test('under deferred release both sides keep their pages until the write has landed', async () => {
  const scenario = builtIn('late-write');
  const { events } = await eventsOf({ ...scenario, lanes: [scenario.lanes[1]] });
  const story = events.filter((event) => event.request === 0 && ['held', 'landed', 'released'].includes(event.kind));
  expect(story.map((event) => `${event.kind} ${event.to ?? event.worker}`)).toEqual([
    'held prefill',
    'held decode',
    'landed decode',
    'released prefill',
    'released decode',
  ]);
});

const landedPages = (events) => ofKind(events, 'landed').map((event) => countPages(event.target));
const slow = { kind: 'slow-transfer', msPerPage: 50 };

test('a bounded batch never spans two chunks', async () => {
  const scenario = oneLane({ chunkTokens: 24 }, [{ padToTokens: 56, maxTokens: 2, faults: [slow] }], {
    defences: { maxTransferPages: 2 },
  });
  expect(landedPages((await eventsOf(scenario)).events)).toEqual([2, 1, 2, 1, 1]);
});

test('an abort cancels the batches not yet sent, and not the one on the wire', async () => {
  const faults = [slow, { kind: 'disconnect', afterMs: 150 }];
  const scenario = oneLane({}, [{ padToTokens: 56, maxTokens: 2, faults }], { defences: { maxTransferPages: 2 } });
  expect(landedPages((await eventsOf(scenario)).events)).toEqual([2, 2]);
});

test('a hold with a lost confirmation ends on its timer, and with no timer never', async () => {
  const faults = [{ kind: 'disconnect', afterMs: 16 }, { kind: 'lose-drain-ack' }];
  const holdOf = async (holdMs) => {
    const { events } = await eventsOf(oneLane({}, [{ faults }], { defences: { deferredRelease: true, holdMs } }));
    return events
      .filter(({ kind, worker }) => worker === 'decode' && ['held', 'released'].includes(kind))
      .map(({ atMs }) => atMs);
  };
  expect([await holdOf(700), await holdOf(null)]).toEqual([[17, 717], [17]]);
});

test('80,000 batches of one page all land', { tags: ['slow'] }, async () => {
  const [request] = (await run(caseFile('cap1-80000'))).lanes[0].requests;
  expect(request).toMatchObject({ verdict: 'correct', pagesTransferred: 80_000 });
});
