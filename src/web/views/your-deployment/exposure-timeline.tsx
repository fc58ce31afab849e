// One row a tenant: when its responses were exposed, and when the requests of its own that were read had arrived.
import './exposure-timeline.css';
import { least, pointer, scaleUtc } from 'd3';
import type { JSX } from 'preact';
import { useMemo, useRef } from 'preact/hooks';
import { count, cutTo, plural } from '../../../base/format';
import {
  countByTenant,
  elapsed,
  exposuresOf,
  nameRequest,
  requestAt,
  victimsOf,
} from '../../../tools/replay/exposures';
import type { Exposure } from '../../../tools/replay/lane';
import type { TracedRequest } from '../../../tools/replay/read/file';
import type { Replay } from '../../../tools/replay/replay';
import { useSize } from '../../shell/hooks/use-size';

const MAX_ROWS = 20;
const ROW_PX = 15;
const MARGIN_PX = { top: 18, right: 44, bottom: 22, left: 100 };
const TICK_EVERY_PX = 110;
const NAME_CHARACTERS = 13;

export function ExposureTimeline({
  replay,
  chosen,
  onChoose,
}: {
  replay: Replay;
  chosen: Exposure;
  onChoose(exposure: Exposure): void;
}): JSX.Element {
  const frame = useRef<HTMLDivElement>(null);
  const { width } = useSize(frame);
  const { rows, x, y, ticks, dots } = useMemo(() => layOut(replay, width), [replay, width]);
  const asked = requestAt(replay, chosen.request);
  const bottom = MARGIN_PX.top + rows.length * ROW_PX;
  const links = chosen.read
    .map((index) => requestAt(replay, index))
    .map((read) => `M${x(read.at)},${y(read)}L${x(asked.at)},${y(asked)}`);
  const chooseNearest = (event: MouseEvent): void => {
    const [left, top] = pointer(event);
    const distance = ({ request }: Exposure): number =>
      Math.hypot(x(requestAt(replay, request).at) - left, y(requestAt(replay, request)) - top);
    onChoose(least(exposuresOf(replay), distance) ?? chosen);
  };
  return (
    <section class="card exposure-timeline" aria-label="Timeline">
      <p class="row">
        <span>
          <b class="bad">●</b> An exposed response
        </span>
        <span>
          <b class="tick">|</b> A request that was read
        </span>
        <span class="quiet">
          Chosen: {nameRequest(replay, asked)}, which read {plural(chosen.read.length, 'request')}
        </span>
      </p>
      <div ref={frame}>
        {/* biome-ignore lint/a11y/useKeyWithClickEvents: the table below makes the same choice by keyboard. */}
        <svg
          width="100%"
          height={bottom + MARGIN_PX.bottom}
          role="img"
          aria-label="Exposed responses and the requests that they read, by tenant and time"
          onClick={chooseNearest}
        >
          <text x={width} y={MARGIN_PX.top - 6} text-anchor="end">
            Read
          </text>
          {rows.map(({ name, read }, index) => (
            <g key={index} transform={`translate(0,${MARGIN_PX.top + (index + 0.5) * ROW_PX})`}>
              <line x1={MARGIN_PX.left} x2={width - MARGIN_PX.right} />
              <text dy="0.35em">
                <title>{name}</title>
                {cutTo(name, NAME_CHARACTERS)}
              </text>
              <text x={width} dy="0.35em" text-anchor="end">
                {count(read)}
              </text>
            </g>
          ))}
          {x.ticks(Math.max(2, width / TICK_EVERY_PX - 1)).map((tick) => (
            <text key={+tick} x={x(tick)} y={bottom + 15} text-anchor="middle">
              {elapsed(+tick)}
            </text>
          ))}
          <path class="read" d={ticks} />
          <path class="links" d={links.join('')} />
          <path class="exposed" d={dots} />
          <circle cx={x(asked.at)} cy={y(asked)} r={6} />
        </svg>
      </div>
    </section>
  );
}

/** Shapes are drawn once a pixel, so a long trace costs no more than a short one. */
function layOut(replay: Replay, width: number) {
  const victims = victimsOf(replay);
  const exposed = exposuresOf(replay).map(({ request }) => requestAt(replay, request));
  const timesRead = new Map(countByTenant(victims));
  const involved = [...new Set([...timesRead.keys(), ...countByTenant(exposed).map(([tenant]) => tenant)])];
  const named = involved.length > MAX_ROWS ? involved.slice(0, MAX_ROWS - 1) : involved;
  const rows = named.map((name) => ({ name, read: timesRead.get(name) ?? 0 }));
  if (named.length < involved.length) {
    rows.push({
      name: `${count(involved.length - named.length)} others`,
      read: rows.reduce((rest, { read }) => rest - read, victims.length),
    });
  }
  const x = scaleUtc(
    [0, Math.max(1000, replay.traffic.requests.at(-1)?.at ?? 0)],
    [MARGIN_PX.left, Math.max(MARGIN_PX.left, width - MARGIN_PX.right)],
  );
  const y = ({ tenant }: TracedRequest): number =>
    MARGIN_PX.top + ((named.includes(tenant) ? named.indexOf(tenant) : named.length) + 0.5) * ROW_PX;
  const shapesAt = (requests: TracedRequest[], shape: string): string =>
    [...new Set(requests.map((request) => `M${Math.round(x(request.at))},${y(request)}${shape}`))].join('');
  return { rows, x, y, ticks: shapesAt(victims, 'm0,-5v10'), dots: shapesAt(exposed, 'h0') };
}
