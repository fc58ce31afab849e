// The router, the two workers and what joins them. Each keeps its place whatever happens.

import './machine.css';
import type { JSX } from 'preact';
import { hostPages, roleOf } from '../../../protocol/fleet';
import type { Pair, Role } from '../../../protocol/workers';
import { Term } from '../../shell/glossary';
import { during, isHostCopy } from '../playback/flights';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { HostBox } from './host';
import { Track } from './track';
import { Wire } from './wire';
import { DecodeBox, PrefillBox } from './workers';

interface MachineProps {
  picture: Picture;
  controls: Controls;
}

export function Machine({ picture, controls }: MachineProps): JSX.Element {
  const { lane, frame, config, request } = picture;
  const open = openWorkers(picture, controls);
  // What the followed request has lost stays where it was lost.
  const lost = lane.flights.filter((each) => each.lost && each.request === request.request && each.end <= frame);
  const all = [...during(lane.flights, frame), ...lost.slice(-1)];
  const flights = all.filter(
    (flight) =>
      !isHostCopy(flight) && [flight.from, flight.to].some((party) => party === open.prefill || party === open.decode),
  );
  const hasHost = hostPages(config) > 0;
  const between = (role: Role) =>
    flights.filter(({ from, to }) => [from, to].includes('router') && [from, to].includes(open[role]));
  const shared = { picture, controls };
  const keepsPrompts = config.prefixCache || config.transfer === 'pull';
  const machine = (
    <div class={`machine ${keepsPrompts ? 'even' : ''}`}>
      <i class="client-link" />
      <Track {...shared} name="to-prefill" flights={between('prefill')} goesUp={({ from }) => from === 'router'} />
      <Track {...shared} name="to-decode" flights={between('decode')} goesUp={({ to }) => to === 'router'} />
      <b class="router">
        <Term of="router" inFigure>
          Router
        </Term>
      </b>
      <PrefillBox {...shared} worker={open.prefill} />
      <Wire {...shared} open={open} flights={flights.filter(({ from, to }) => from !== 'router' && to !== 'router')} />
      <DecodeBox {...shared} worker={open.decode} />
    </div>
  );
  if (!hasHost) return machine;
  return (
    <>
      <HostBox {...shared} open={open} flights={all.filter(isHostCopy)} />
      {machine}
    </>
  );
}

/** The followed request's pair, unless a page of another worker is being inspected. */
function openWorkers({ pair, lane, config }: Picture, { selection }: Controls): Pair {
  if (selection?.kind !== 'page' || selection.lane !== lane.index || selection.worker === 'host') return pair;
  return { ...pair, [roleOf(config, selection.worker)]: selection.worker };
}
