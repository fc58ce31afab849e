// The twin of shaders/view/pool.wgsl, on the CPU's pool.
import type { CpuStore } from '../../../kv/host/store';
import { ROW_BYTES, ROW_WORDS } from '../../../kv/layout';
import { KEY_PLANE, KEY_ROWS, VALUE_PLANE } from '../../../models/copy/circuit';
import type { PoolId } from '../../../protocol/workers';
import { brightnessOf, LEVEL_BITS, LOOK, type Overlay, type Painter, type Rgb, type View } from './painter';

const { NIGHT, EMPTY, LIT, UNREAD, GRAIN, GLOW, SLOTS_FROM_PX, BYTES_FROM_PX, BYTES_AT, BYTE_SHADES, BYTE_GAP } = LOOK;

export function cpuPainter(store: CpuStore, pool: PoolId): Painter {
  const { pageTokens } = store.layout;
  const planes = { keys: store.plane(pool, KEY_PLANE).words, values: store.plane(pool, VALUE_PLANE).words, pageTokens };
  const bytesOf = ({ buffer }: Int32Array, page: number, rows: number): Uint8Array =>
    new Uint8Array(buffer, page * rows * ROW_BYTES, rows * ROW_BYTES).slice();
  return {
    async paint(view, overlay, onto) {
      const image = new ImageData(view.width, view.height);
      shade(planes, view, overlay, image.data);
      onto.putImageData(image, 0, 0);
    },
    read: async (pages) =>
      pages.map((page) => ({
        keys: bytesOf(planes.keys, page, KEY_ROWS * pageTokens),
        values: bytesOf(planes.values, page, pageTokens),
      })),
    destroy: () => undefined,
  };
}

/** What one column or one row of pixels crosses. */
interface Crossed {
  /** The column or row of pages, or -1 before the pool. */
  page: number;
  cell: number;
  /** The column or row of bytes, or -1 outside them. */
  byte: number;
  isByteGap: boolean;
  isPageEdge: boolean;
  isSlotEdge: boolean;
}

const clamp = (value: number, least: number, most: number): number => Math.min(most, Math.max(least, value));

function cross(view: View, way: 0 | 1, cells: number, bytes: number): Crossed[] {
  const [pixels, origin, pageSize] = way
    ? [view.height, view.y, view.pageHeight]
    : [view.width, view.x, view.pageWidth];
  const slotWidth = view.pageWidth / view.slotColumns;
  return Array.from({ length: pixels }, (_, pixel) => {
    const at = (pixel + 0.5 - origin) / pageSize;
    const cell = Math.min((at % 1) * cells, cells - 0.001);
    const inner = ((cell % 1) - BYTES_AT[way]) / BYTES_AT[way ? 3 : 2];
    return {
      page: at < 0 ? -1 : Math.floor(at),
      cell: Math.floor(cell),
      byte: slotWidth >= BYTES_FROM_PX && inner >= 0 && inner < 1 ? Math.floor(inner * bytes) : -1,
      isByteGap: (inner * bytes) % 1 < BYTE_GAP,
      isPageEdge: (at % 1) * pageSize < clamp(view.pageWidth / 48, 1, 8),
      isSlotEdge: slotWidth >= SLOTS_FROM_PX && ((cell % 1) * pageSize) / cells < clamp(slotWidth / 64, 1, 8),
    };
  });
}

function shade(
  { keys, values, pageTokens }: { keys: Int32Array; values: Int32Array; pageTokens: number },
  view: View,
  { owners, palette, pages, query, length }: Overlay,
  pixels: Uint8ClampedArray,
): void {
  const { columns, slotColumns, pageWidth } = view;
  const [slotWidth, brightness] = [pageWidth / slotColumns, brightnessOf(view)];
  const [pageEdge, slotEdge] = [clamp(pageWidth / 24, 0, 1), clamp(slotWidth / 32, 0, 0.8)];
  const keyAt = (slot: number, row: number): number =>
    ((Math.floor(slot / pageTokens) * KEY_ROWS + row) * pageTokens + (slot % pageTokens)) * ROW_WORDS;
  const matched = (slot: number): number => {
    for (let row = 0; row < KEY_ROWS; row++)
      for (let word = 0; word < ROW_WORDS; word++)
        if (keys[keyAt(slot, row) + word] !== values[(query[row] as number) * ROW_WORDS + word]) return row;
    return KEY_ROWS;
  };

  // The slot under the last pixel, and its colour above that of the night.
  let [slot, red, green, blue] = [-1, 0, 0, 0];
  let tint: Rgb = NIGHT;
  const enter = (page: number, offset: number): void => {
    slot = page * pageTokens + offset;
    tint = palette[owners[slot] as number] ?? NIGHT;
    const entry = (pages[page] as number) >>> LEVEL_BITS;
    const isRead = entry > 0 && (entry - 1) * pageTokens + offset < length;
    let signs = 0;
    for (let word = 0; word < ROW_WORDS; word++)
      signs += ((values[slot * ROW_WORDS + word] as number) >>> 7) & 0x01010101;
    const isEmpty = values[slot * ROW_WORDS] === 0;
    const share = isEmpty
      ? 1
      : (isRead ? brightness : UNREAD) * (1 + GRAIN * ((Math.imul(signs, 0x01010101) >>> 24) - 8));
    let level = (pages[page] as number) % 2 ** LEVEL_BITS;
    if (level > 0 && slotWidth >= SLOTS_FROM_PX) level = isRead ? matched(slot) : 0;
    const own = isEmpty ? EMPTY : tint;
    const glow = GLOW[level] as number;
    red = (own[0] - NIGHT[0]) * share * (1 - glow) + (LIT[0] - NIGHT[0]) * glow;
    green = (own[1] - NIGHT[1]) * share * (1 - glow) + (LIT[1] - NIGHT[1]) * glow;
    blue = (own[2] - NIGHT[2]) * share * (1 - glow) + (LIT[2] - NIGHT[2]) * glow;
  };
  let at = 0;
  const put = (r: number, g: number, b: number, share: number): void => {
    pixels[at++] = 255 * (NIGHT[0] + r * share);
    pixels[at++] = 255 * (NIGHT[1] + g * share);
    pixels[at++] = 255 * (NIGHT[2] + b * share);
    pixels[at++] = 255;
  };

  const across = cross(view, 0, slotColumns, ROW_BYTES);
  for (const y of cross(view, 1, pageTokens / slotColumns, KEY_ROWS + 1)) {
    for (const x of across) {
      const page = y.page * columns + x.page;
      if (x.page < 0 || y.page < 0 || x.page >= columns || page >= pages.length) {
        put(0, 0, 0, 0);
        continue;
      }
      const offset = y.cell * slotColumns + x.cell;
      if (page * pageTokens + offset !== slot) enter(page, offset);
      const kept = 1 - (x.isPageEdge || y.isPageEdge ? pageEdge : x.isSlotEdge || y.isSlotEdge ? slotEdge : 0);
      if (x.byte < 0 || y.byte < 0) {
        put(red, green, blue, kept);
        continue;
      }
      const index = x.byte >> 2;
      const word = y.byte < KEY_ROWS ? keys[keyAt(slot, y.byte) + index] : values[slot * ROW_WORDS + index];
      const byte = ((word as number) >>> (8 * (x.byte & 3))) & 255;
      const share = byte === 0 || x.isByteGap || y.isByteGap ? 0 : BYTE_SHADES[byte === 1 ? 0 : 1];
      put(tint[0] - NIGHT[0], tint[1] - NIGHT[1], tint[2] - NIGHT[2], share * kept);
    }
  }
}
