// What the two painters of a pool share, so that they draw the same picture.

export type Rgb = readonly [number, number, number];

/** Where the pool lies on a surface, in that surface's pixels. Pages fill it row by row, and slots fill a page so. */
export interface View {
  width: number;
  height: number;
  x: number;
  y: number;
  pageWidth: number;
  pageHeight: number;
  columns: number;
  slotColumns: number;
}

/** What is drawn over the pool's own bytes. */
export interface Overlay {
  /** By slot, an index into `palette`. */
  owners: Uint8Array<ArrayBuffer>;
  palette: readonly Rgb[];
  /** By page: its place in the request's table plus one, above `LEVEL_BITS` for how many tokens its best slot matched. */
  pages: Uint32Array<ArrayBuffer>;
  /** The slots of the last four tokens, newest first. */
  query: readonly number[];
  /** How many positions attention reads. */
  length: number;
}

/** One page of each plane, as the store holds it. */
export interface PageBytes {
  keys: Uint8Array;
  values: Uint8Array;
}

export interface Painter {
  paint(view: View, overlay: Overlay, onto: OffscreenCanvasRenderingContext2D): Promise<void>;
  read(pages: readonly number[]): Promise<PageBytes[]>;
  destroy(): void;
}

export const LEVEL_BITS = 3;
export const MOST_OWNERS = 16;

export const LOOK = {
  NIGHT: [0.059, 0.071, 0.098],
  EMPTY: [0.1, 0.115, 0.16],
  LIT: [1, 0.85, 0.3],
  /** How much of its tenant's colour a slot has that the request does not read. */
  UNREAD: 0.2,
  GRAIN: 0.035,
  /** By how many tokens matched. */
  GLOW: [0, 0.22, 0.5, 0.7, 0.9],
  /** The width of a slot from which slots, and then their bytes, are told apart. */
  SLOTS_FROM_PX: 5,
  BYTES_FROM_PX: 150,
  /** The left, top, width and height of a slot's bytes, as shares of the slot. */
  BYTES_AT: [0.04, 0.36, 0.93, 0.58],
  /** For +1 and for -1. */
  BYTE_SHADES: [0.62, 0.2],
  BYTE_GAP: 0.1,
} as const;

/** Slots that are large enough for their words are darker, so that the words stand out. */
export function brightnessOf({ pageWidth, slotColumns }: View): number {
  return 0.78 - 0.36 * Math.min(1, pageWidth / slotColumns / 48);
}
