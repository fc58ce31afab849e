import './pool-map.css';
import { type D3ZoomEvent, pointer, select, zoom as zoomBehaviour, zoomIdentity, zoomTransform } from 'd3';
import type { JSX } from 'preact';
import { useContext, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { poolOf } from '../../../audit/ledger';
import { leakedTokens } from '../../../audit/report';
import { type Size, useSize } from '../../shell/hooks/use-size';
import type { Zoom } from '../../shell/route/selection';
import { ThemeContext } from '../../shell/theme';
import { MARKER_MOVED } from '../lane/source-line';
import { describePage } from '../machine/page-grid';
import { pageState } from '../playback/picture';
import type { PoolProps } from '../selection';
import { type Box, layOutMap, type MapLayout, pageBox, pageUnder, slotBox, slotUnder } from './layout';
import { MIN_PAGE_PX, paintMap } from './paint';

const ZOOM_STEP = 3;
const MIN_MARKER_PX = 10;

/** A pool of any size, from all its pages at once down to one slot. */
export function PoolMap({ picture, worker, controls }: PoolProps): JSX.Element {
  const { playback, lane, ledger, attended, config } = picture;
  const frame = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(frame);
  const theme = useContext(ThemeContext);
  const [zoom, setZoom] = useState(zoomIdentity);
  const [cursor, setCursor] = useState<number | undefined>();
  /** A cursor that the arrow keys moved is zoomed towards. One that the pointer happens to rest on is not. */
  const keyed = useRef(false);
  const { pages } = poolOf(ledger, worker);
  const previous = useRef<MapLayout | undefined>(undefined);
  // While zoomed in, pages keep their places if the map changes size.
  const layout = useMemo(
    () => layOutMap(pages, config.pageTokens, size, zoom.k > 1 ? previous.current?.columns : undefined),
    [pages, config.pageTokens, size],
  );
  const behaviour = useMemo(() => zoomBehaviour<HTMLCanvasElement, unknown>(), []);
  const surface = () => select(canvas.current as HTMLCanvasElement);

  useLayoutEffect(() => {
    const extent: [[number, number], [number, number]] = [
      [0, 0],
      [size.width, size.height],
    ];
    behaviour.extent(extent).translateExtent(extent).scaleExtent([1, layout.maxZoom]);
    behaviour.on('zoom', (event: D3ZoomEvent<HTMLCanvasElement, unknown>) => setZoom(event.transform));
    const stretch = (way: keyof Size): number => layout.page[way] / (previous.current?.page[way] || 1);
    surface()
      .call(behaviour)
      .call(
        behaviour.transform,
        zoomIdentity.translate(zoom.x * stretch('width'), zoom.y * stretch('height')).scale(zoom.k),
      );
    previous.current = layout;
  }, [layout]);

  const boxOfSlot = (slot: number): Box =>
    slotBox(layout, pageBox(layout, zoomIdentity, Math.floor(slot / config.pageTokens)), slot % config.pageTokens);
  const centreOn = ({ x, y, width, height }: Box): void =>
    void surface().call(behaviour.translateTo, x + width / 2, y + height / 2);
  const linked = controls.zoom?.lane === lane.index && controls.zoom.worker === worker ? controls.zoom : null;
  /** What this map last told the route. Anything else there came from a link, or from Back. */
  const told = useRef<Zoom | null>(null);
  const tell = (): void => {
    const now = zoomTransform(canvas.current as HTMLCanvasElement);
    const slot = slotUnder(layout, now, [size.width / 2, size.height / 2]);
    told.current = now.k > 1 ? { lane: lane.index, worker, slot, scale: Math.round(10 * now.k) / 10 } : null;
    controls.setZoom(told.current);
  };
  behaviour.on('end', (event: D3ZoomEvent<HTMLCanvasElement, unknown>) => event.sourceEvent && tell());
  useLayoutEffect(() => {
    // A link keeps the last map that was zoomed, and the others stay as they are.
    if (size.width === 0 || linked === told.current || (controls.zoom && !linked)) return;
    told.current = linked;
    surface().call(behaviour.scaleTo, linked?.scale ?? 1);
    if (linked) centreOn(boxOfSlot(linked.slot));
  }, [controls.zoom, size.width === 0]);

  useLayoutEffect(() => {
    if (canvas.current) paintMap(canvas.current, { picture, worker, layout, zoom, size });
    canvas.current?.dispatchEvent(new Event(MARKER_MOVED, { bubbles: true }));
  }, [picture, layout, zoom, theme]);

  // Once the reply has ended nothing else on a map would show where it leaked from.
  const marked = attended?.token ?? (picture.progress.answered ? leakedTokens(picture.request)[0] : undefined);
  const source = marked?.source.worker === worker ? marked.source : undefined;
  const { selection } = controls;
  const chosen =
    selection?.kind === 'page' && selection.lane === lane.index && selection.worker === worker
      ? selection.page
      : undefined;
  const inspect = (page: number | undefined): void => {
    if (page !== undefined) controls.select({ kind: 'page', lane: lane.index, worker, page });
  };
  const sourceSlot = source && source.page * config.pageTokens + source.offset;
  const zoomBy = (factor: number, page = chosen): void => {
    surface().call(behaviour.scaleBy, factor);
    if (page !== undefined && page !== source?.page) centreOn(pageBox(layout, zoomIdentity, page));
    else if (sourceSlot !== undefined) centreOn(boxOfSlot(sourceSlot));
    tell();
  };
  const zoomToSource = (): void => zoomBy(Math.max(1, (size.width * 0.85) / layout.page.width) / zoom.k, source?.page);
  const onKeyDown = (event: KeyboardEvent): void => {
    const move = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -layout.columns, ArrowDown: layout.columns }[event.key];
    const factor = { '+': ZOOM_STEP, '=': ZOOM_STEP, '-': 1 / ZOOM_STEP }[event.key];
    if (move !== undefined) {
      const page = Math.max(0, Math.min(pages - 1, (cursor ?? source?.page ?? 0) + move));
      setCursor(page);
      keyed.current = true;
      centreOn(pageBox(layout, zoomIdentity, page));
    } else if (factor) zoomBy(factor, keyed.current ? cursor : chosen);
    else if (event.key === 'Enter') inspect(cursor ?? source?.page ?? 0);
    else return;
    event.preventDefault();
  };
  const marker = (box: Box, kind: string): JSX.Element | null => {
    const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
    if (x < 0 || y < 0 || x > size.width || y > size.height) return null;
    const [width, height] = [Math.max(MIN_MARKER_PX, box.width), Math.max(MIN_MARKER_PX, box.height)];
    const style = {
      left: `${x - width / 2}px`,
      top: `${y - height / 2}px`,
      width: `${width}px`,
      height: `${height}px`,
    };
    return (
      <span
        class={`marker ${kind}`}
        style={style}
        data-attended={(kind === 'attended' && layout.page.width * zoom.k < MIN_PAGE_PX) || undefined}
      />
    );
  };

  return (
    <div class="pool-map" ref={frame} data-zoom={zoom.k.toFixed(1)}>
      <canvas
        ref={canvas}
        tabIndex={0}
        aria-label={`Map of the ${worker} pool. Arrow keys move, plus and minus zoom, Enter inspects a page.`}
        onKeyDown={onKeyDown}
        onClick={(event) => inspect(pageUnder(layout, zoom, pointer(event)))}
        onPointerMove={(event) => {
          keyed.current = false;
          setCursor(pageUnder(layout, zoom, pointer(event)));
        }}
        onPointerLeave={() => setCursor(undefined)}
        onBlur={() => setCursor(undefined)}
      />
      {[chosen, cursor].map((page) => page !== undefined && marker(pageBox(layout, zoom, page), 'chosen'))}
      {source && marker(slotBox(layout, pageBox(layout, zoom, source.page), source.offset), 'attended')}
      <span class="map-readout" aria-live="polite">
        {cursor !== undefined && describePage(playback, cursor, pageState(ledger, worker, cursor))}
      </span>
      <span class="map-tools">
        {source && (
          <button type="button" onClick={zoomToSource}>
            Zoom to the source
          </button>
        )}
        {zoom.k > 1 && (
          <button type="button" onClick={() => zoomBy(1 / zoom.k)}>
            Whole pool
          </button>
        )}
        <button type="button" aria-label="Zoom out" onClick={() => zoomBy(1 / ZOOM_STEP)}>
          −
        </button>
        <button type="button" aria-label="Zoom in" onClick={() => zoomBy(ZOOM_STEP)}>
          +
        </button>
      </span>
    </div>
  );
}
