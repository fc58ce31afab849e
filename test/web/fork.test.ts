import { expect, test } from 'vitest';
import { cpuBackend } from '../../src/kv/host/store';
import { planScenario } from '../../src/scenario/plan';
import { forkOf } from '../../src/web/stage/hands-on/fork';
import { Playback } from '../../src/web/stage/playback/playback';
import { recordRun } from '../../src/web/worker/record';
import { searchLane } from '../../src/web/worker/search';
import { builtIn } from '../support/scenarios';

const nothing = () => undefined;
const play = async (scenario) => new Playback(await recordRun(planScenario(scenario), async () => cpuBackend, nothing));
const firstLaneOf = (name) => ({ ...builtIn(name), lanes: builtIn(name).lanes.slice(0, 1) });
const nameOf = ({ request, from, to, message, firstPage }) => [request, from, to, message?.kind ?? firstPage].join();
const eventsBefore = ({ lanes: [lane] }, end) =>
  lane.frames.filter((frame) => frame < end).map((frame) => lane.stepAt(frame));

const found = async (name) => (await searchLane(planScenario(firstLaneOf(name)), 0, nothing)).counterexample;

test.each([
  ['leak', firstLaneOf],
  ['two-writers', firstLaneOf],
  ['lease-expires', firstLaneOf],
  ['late-write', found],
])('whatever is in flight in %s can be lost, delayed or hung up on, and the past stays', async (name, make) => {
  const original = await play(await make(name));
  const inFlight = original.lanes[0].flights.filter(({ lost, start, end }) => !lost && end > start);
  const flights = [...new Map(inFlight.toReversed().map((flight) => [nameOf(flight), flight])).values()];
  expect(flights.length).toBeGreaterThan(10);
  for (const flight of flights) {
    const fork = async (meddling) => {
      const forked = await play(forkOf(original, { lane: 0, flight, position: flight.start }, meddling));
      expect(eventsBefore(forked, flight.start)).toEqual(eventsBefore(original, flight.start));
      return [forked, forked.lanes[0].flights.find((each) => nameOf(each) === nameOf(flight))];
    };
    const [, lost] = await fork({ kind: 'lose' });
    expect([nameOf(flight), lost.lost]).toEqual([nameOf(flight), true]);
    const [delayed, late] = await fork({ kind: 'delay', byMs: 100 });
    if (make === firstLaneOf)
      expect(delayed.timeAt(late.end) - original.timeAt(flight.end), nameOf(flight)).toBeGreaterThan(99);
    if ('batch' in flight && (original.lanes[0].answeredAt.get(flight.request) ?? 0) > flight.end) {
      const [left] = await fork({ kind: 'disconnect' });
      expect(left.lanes[0].result.requests[flight.request].verdict).toBe('aborted');
    }
  }
});
