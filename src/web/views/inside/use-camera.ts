import {
  type D3ZoomEvent,
  easeSinInOut,
  select,
  type ZoomTransform,
  zoom as zoomBehaviour,
  zoomIdentity,
  zoomTransform,
} from 'd3';
import type { RefObject } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { type Size, useSize } from '../../shell/hooks/use-size';
import type { Zoom } from '../../shell/route/selection';
import { type Box, layOutMap, type MapLayout, pageBox, slotBox, slotUnder } from '../../stage/map/layout';
import { prefersStills } from '../../stage/use-player';
import type { PoolFacts } from '../../worker/inside/session';

const FLIGHT_MS = 2_200;
/** How much of the width a page, or a slot, takes once the camera has flown to it. */
const SHARES = { page: 0.42, slot: 0.44 };
/** From this width the cards lie over the pool, as in inside.css. A narrower screen has no room to spare. */
const WIDE_PX = 900;
const BELOW_CARDS = 0.66;
const NARROW_SHARE = 0.96;

export interface Camera {
  size: Size;
  layout: MapLayout;
  transform: ZoomTransform;
  /** The middle of what the cards leave clear. */
  focus: [number, number];
  boxOf(slot: number, through: ZoomTransform): Box;
  /** The place that fills the view with this slot, or with its page. */
  closeTo(slot: number, what: keyof typeof SHARES): Zoom;
  /** For the keys: magnifies, and moves by shares of the view. */
  nudge(factor: number, across?: number, down?: number): void;
}

/** Follows the pointer and the route. It flies to a place that the route names, and tells the route where a gesture ends. */
export function useCamera(
  surface: RefObject<HTMLCanvasElement | null>,
  { pages, pageTokens }: PoolFacts,
  place: Zoom | null,
  onMove: (place: Zoom | null) => void,
): Camera {
  const size = useSize(surface);
  const layout = useMemo(() => layOutMap(pages, pageTokens, size), [pages, pageTokens, size]);
  const [transform, setTransform] = useState(zoomIdentity);
  const behaviour = useMemo(() => zoomBehaviour<HTMLCanvasElement, unknown>(), []);
  const canvas = () => select(surface.current as HTMLCanvasElement);
  const boxOf: Camera['boxOf'] = (slot, through) =>
    slotBox(layout, pageBox(layout, through, Math.floor(slot / pageTokens)), slot % pageTokens);
  const focus: Camera['focus'] = [size.width / 2, size.height * (size.width < WIDE_PX ? 0.5 : BELOW_CARDS)];
  const deepest = (layout.slotColumns * size.width) / (layout.page.width || 1);
  const zoomOn = (slot: number, scale: number): Zoom => ({
    lane: 0,
    worker: 'decode',
    slot,
    scale: Math.round(10 * scale) / 10,
  });

  /** What the route last heard from a gesture. Anything else there is a place to go to. */
  const told = useRef<Zoom | null | undefined>(undefined);
  const tell = (now: ZoomTransform): void => {
    told.current = now.k > 1 ? zoomOn(slotUnder(layout, now, focus), now.k) : null;
    onMove(told.current);
  };
  behaviour
    .on('zoom', (event: D3ZoomEvent<HTMLCanvasElement, unknown>) => setTransform(event.transform))
    .on('end', (event: D3ZoomEvent<HTMLCanvasElement, unknown>) => event.sourceEvent && tell(event.transform));

  const laidOut = useRef<MapLayout | undefined>(undefined);
  useLayoutEffect(() => {
    const isSameLayout = laidOut.current === layout;
    if (size.width === 0 || (isSameLayout && place === told.current)) return;
    [laidOut.current, told.current] = [layout, undefined];
    const { width, height } = size;
    behaviour.scaleExtent([1, deepest]).constrain((to) => {
      // The further in, the further past its edges, so that a corner can be brought to the middle.
      const slack = Math.min(0.7, (to.k - 1) / 4);
      const within = (at: number, span: number): number =>
        Math.min(slack * span, Math.max(span * (1 - slack - to.k), at));
      return zoomIdentity.translate(within(to.x, width), within(to.y, height)).scale(to.k);
    });
    const box = place && boxOf(Math.min(place.slot, pages * pageTokens - 1), zoomIdentity);
    const goal = box
      ? zoomIdentity
          .translate(...focus)
          .scale(Math.min(deepest, Math.max(1, place.scale)))
          .translate(-box.x - box.width / 2, -box.y - box.height / 2)
      : zoomIdentity;
    if (!isSameLayout || prefersStills()) canvas().call(behaviour).call(behaviour.transform, goal);
    else canvas().transition().duration(FLIGHT_MS).ease(easeSinInOut).call(behaviour.transform, goal);
  }, [layout, place]);

  return {
    size,
    layout,
    transform,
    focus,
    boxOf,
    closeTo(slot, what) {
      const share = size.width < WIDE_PX ? NARROW_SHARE : SHARES[what];
      if (what === 'slot') return zoomOn(slot, share * deepest);
      // A link names a slot, so the middle of a page is the nearest to it.
      const middle = slot - (slot % pageTokens) + pageTokens / 2 + layout.slotColumns / 2;
      return zoomOn(middle, (share * deepest) / layout.slotColumns);
    },
    nudge(factor, across = 0, down = 0) {
      const step = (share: number, span: number): number => (-share * span) / transform.k;
      canvas()
        .call(behaviour.translateBy, step(across, size.width), step(down, size.height))
        .call(behaviour.scaleBy, factor, focus);
      tell(zoomTransform(surface.current as HTMLCanvasElement));
    },
  };
}
