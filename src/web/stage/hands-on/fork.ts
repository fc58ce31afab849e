// A change to something in flight, as a fault in an ordinary scenario. All that went before it stays as it was.

import { bisectRight } from 'd3';
import { required } from '../../../base/required';
import type { Fault, FaultTarget } from '../../../protocol/faults';
import { legOf, roleOf, type Workers } from '../../../protocol/fleet';
import { asEdited } from '../../../scenario/edited';
import type { ScenarioFile } from '../../../scenario/types';
import type { Flight } from '../playback/flights';
import type { Playback } from '../playback/playback';

export interface Picked {
  lane: number;
  flight: Flight;
  position: number;
}

export type Meddling = { kind: 'lose' } | { kind: 'delay'; byMs: number } | { kind: 'disconnect' };

/** Generated traffic has no place in the file for a fault. */
export function canFork({ recording, requests }: Playback, { flight }: Picked): boolean {
  return flight.request >= requests.length - recording.plan.scenario.requests.length;
}

export function forkOf(playback: Playback, picked: Picked, meddling: Meddling): ScenarioFile {
  const { scenario } = playback.recording.plan;
  const { flight, position } = picked;
  const { id } = playback.requestAt(flight.request);
  const fault = faultFor(playback, picked, meddling);
  const forkFrame = meddling.kind === 'lose' ? flight.start : Math.floor(position);
  return {
    ...asEdited(scenario),
    requests: scenario.requests.map((request) => {
      if (request.id !== id) return request;
      return {
        ...request,
        faults: [...request.faults.filter(({ kind }) => kind !== 'disconnect' || fault.kind !== kind), fault],
      };
    }),
    // What was expected, and a saved order of later steps, belong to the run that this one leaves.
    lanes: scenario.lanes.map(({ expect: _, schedule, ...lane }, index) => {
      const { frames, answeredAt } = required(playback.lanes[index], 'lane');
      const kept = schedule?.slice(0, bisectRight(frames, forkFrame));
      const leaves = fault.kind === 'disconnect' && (answeredAt.get(flight.request) ?? forkFrame + 1) > forkFrame;
      const cutShort =
        kept && kept.length === bisectRight(frames, forkFrame) && kept.some((step) => step.startsWith(`arrive ${id}`));
      return kept ? { ...lane, schedule: leaves && cutShort ? [...kept, `disconnect ${id}`] : kept } : lane;
    }),
  };
}

function faultFor(playback: Playback, { lane, flight, position }: Picked, meddling: Meddling): Fault {
  if (meddling.kind !== 'disconnect')
    return { ...meddling, ...targetOf(flight, required(playback.lanes[lane], 'lane').result.config) };
  const arrivedMs = playback.lanes[lane]?.result.requests[flight.request]?.arrivedMs ?? 0;
  return { kind: 'disconnect', afterMs: Math.ceil(playback.timeAt(position) - arrivedMs) };
}

function targetOf(flight: Flight, config: Workers): FaultTarget {
  if ('batch' in flight) {
    const leg = legOf(flight.batch);
    return leg === 'handoff' ? { what: 'pages', page: flight.firstPage } : { what: leg };
  }
  return { what: flight.message.kind, to: roleOf(config, flight.to) };
}
