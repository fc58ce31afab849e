import type { ZoomTransform } from 'd3';
import type { Size } from '../../shell/hooks/use-size';

/** Slots are wider than tall, like the words in them. */
const SLOT_ASPECT = 2;
/** At the deepest zoom one slot is about this wide. */
const LARGEST_SLOT_PX = 160;

export interface Box extends Size {
  x: number;
  y: number;
}

/** Where pages and slots lie on a map before zooming: rows of pages that fill it. */
export interface MapLayout {
  pages: number;
  columns: number;
  rows: number;
  page: Size;
  slotColumns: number;
  slotRows: number;
  maxZoom: number;
}

export function layOutMap(pages: number, pageTokens: number, { width, height }: Size, keptColumns?: number): MapLayout {
  const slotColumns = 2 ** Math.floor(Math.log2(pageTokens) / 2);
  const slotRows = pageTokens / slotColumns;
  const pageAspect = (SLOT_ASPECT * slotColumns) / slotRows;
  const columns =
    keptColumns ?? Math.min(pages, Math.max(1, Math.round(Math.sqrt((pages * width) / (height * pageAspect || 1)))));
  const rows = Math.ceil(pages / columns);
  const page = { width: width / columns, height: height / rows };
  const maxZoom = Math.max(1, (LARGEST_SLOT_PX * slotColumns) / (page.width || 1));
  return { pages, columns, rows, page, slotColumns, slotRows, maxZoom };
}

export function pageBox({ columns, page: size }: MapLayout, zoom: ZoomTransform, page: number): Box {
  return {
    x: zoom.applyX((page % columns) * size.width),
    y: zoom.applyY(Math.floor(page / columns) * size.height),
    width: size.width * zoom.k,
    height: size.height * zoom.k,
  };
}

export function slotBox({ slotColumns, slotRows }: MapLayout, page: Box, offset: number): Box {
  const [width, height] = [page.width / slotColumns, page.height / slotRows];
  return {
    x: page.x + (offset % slotColumns) * width,
    y: page.y + Math.floor(offset / slotColumns) * height,
    width,
    height,
  };
}

export function pageUnder(layout: MapLayout, zoom: ZoomTransform, point: [number, number]): number | undefined {
  const [x, y] = zoom.invert(point);
  const column = Math.min(layout.columns - 1, Math.floor(x / layout.page.width));
  const page = Math.floor(y / layout.page.height) * layout.columns + column;
  return page >= 0 && page < layout.pages ? page : undefined;
}

export function* visiblePages(layout: MapLayout, zoom: ZoomTransform, { width, height }: Size): Iterable<number> {
  const [left, top] = zoom.invert([0, 0]);
  const [right, bottom] = zoom.invert([width, height]);
  for (let row = Math.max(0, Math.floor(top / layout.page.height)); row * layout.page.height < bottom; row++) {
    const end = Math.min(layout.columns, Math.ceil(right / layout.page.width));
    for (let column = Math.max(0, Math.floor(left / layout.page.width)); column < end; column++) {
      if (row * layout.columns + column < layout.pages) yield row * layout.columns + column;
    }
  }
}

/** The slot at a point, or the nearest to it, counted through the whole pool. */
export function slotUnder(layout: MapLayout, zoom: ZoomTransform, point: [number, number]): number {
  const { slotColumns, slotRows } = layout;
  const page = pageUnder(layout, zoom, point) ?? layout.pages - 1;
  const { x, y, width, height } = pageBox(layout, zoom, page);
  const part = (share: number, parts: number): number => Math.min(parts - 1, Math.max(0, Math.floor(share * parts)));
  return (
    (page * slotRows + part((point[1] - y) / height, slotRows)) * slotColumns +
    part((point[0] - x) / width, slotColumns)
  );
}
