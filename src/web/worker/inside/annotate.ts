// What is drawn over a painted pool, whichever back end painted it: halos, words and bytes.
import { textPieces } from '../../../base/text-pieces';
import { ROW_BYTES } from '../../../kv/layout';
import { KEY_ROWS, unscramble } from '../../../models/copy/circuit';
import { copyTokenizer, tokenBytes } from '../../../models/copy/tokenizer';
import { LEVEL_BITS, LOOK, type Overlay, type PageBytes, type View } from './painter';

type Pen = OffscreenCanvasRenderingContext2D;

/** The width of a slot from which it shows its word, and from which its bytes are written out. */
const WORDS_FROM_PX = 44;
const HEX_FROM_PX = 360;
const MOST_HALOS = 400;

export const hex = (byte: number): string => byte.toString(16).padStart(2, '0');

/** The four rows of a slot's key, and then its value. */
export function rowsOf({ keys, values }: PageBytes, offset: number): Uint8Array[] {
  const rowIn = (plane: Uint8Array, row: number) => plane.subarray(row * ROW_BYTES, (row + 1) * ROW_BYTES);
  const pageTokens = values.length / ROW_BYTES;
  return [
    ...Array.from({ length: KEY_ROWS }, (_, row) => rowIn(keys, row * pageTokens + offset)),
    rowIn(values, offset),
  ];
}

/** The word that each slot's value encodes. */
export function wordsOf({ values }: PageBytes): string[] {
  const tokens = Array.from({ length: values.length / ROW_BYTES }, (_, offset) => {
    const row = values.subarray(offset * ROW_BYTES, (offset + 1) * ROW_BYTES);
    const token = unscramble(row.reduce((bits, byte, index) => (byte === 1 ? bits | (1 << index) : bits), 0));
    return row[0] === 0 || token >= copyTokenizer.size ? new Uint8Array() : tokenBytes(token);
  });
  return textPieces(tokens).map((piece) => piece.replaceAll('\n', '↵'));
}

/** The pages on show, if they are large enough to be read. */
export function legiblePages(view: View, pages: number): number[] {
  if (view.pageWidth / view.slotColumns < WORDS_FROM_PX) return [];
  const [left, top] = [Math.floor(-view.x / view.pageWidth), Math.floor(-view.y / view.pageHeight)];
  const found: number[] = [];
  for (let row = Math.max(0, top); view.y + row * view.pageHeight < view.height; row++) {
    for (
      let column = Math.max(0, left);
      column < view.columns && view.x + column * view.pageWidth < view.width;
      column++
    )
      if (row * view.columns + column < pages) found.push(row * view.columns + column);
  }
  return found;
}

function cornerOf({ x, y, pageWidth, pageHeight, columns }: View, page: number): [number, number] {
  return [x + (page % columns) * pageWidth, y + Math.floor(page / columns) * pageHeight];
}

/** From afar one page is a speck, so the best matches glow. */
export function drawHalos(pen: Pen, view: View, { pages }: Overlay): void {
  const fade = 1 - view.pageWidth / view.slotColumns / (2 * LOOK.SLOTS_FROM_PX);
  if (fade <= 0) return;
  const byLevel: number[][] = LOOK.GLOW.map(() => []);
  pages.forEach((word, page) => void (word % 2 ** LEVEL_BITS > 0 && byLevel[word % 2 ** LEVEL_BITS]?.push(page)));
  pen.globalCompositeOperation = 'lighter';
  let left = MOST_HALOS;
  for (let level = KEY_ROWS; level > 0; level--) {
    const alike = byLevel[level] ?? [];
    left -= alike.length;
    // A match that is everywhere picks out nothing.
    if (left < 0) break;
    const radius = (Math.max(view.pageWidth, view.width / 140) * (1 + level)) / 2;
    for (const page of alike) {
      const [x, y] = cornerOf(view, page);
      const centre = [x + view.pageWidth / 2, y + view.pageHeight / 2] as const;
      const halo = pen.createRadialGradient(...centre, 0, ...centre, radius);
      halo.addColorStop(0, `rgb(255 236 170 / ${fade * (0.5 + level / 8)})`);
      halo.addColorStop(0.3, `rgb(255 216 77 / ${fade * 0.35})`);
      halo.addColorStop(1, 'rgb(255 216 77 / 0)');
      pen.fillStyle = halo;
      pen.fillRect(centre[0] - radius, centre[1] - radius, 2 * radius, 2 * radius);
    }
  }
  pen.globalCompositeOperation = 'source-over';
}

export function drawWords(pen: Pen, view: View, page: number, bytes: PageBytes): void {
  const words = wordsOf(bytes);
  const [width, height] = [view.pageWidth / view.slotColumns, (view.pageHeight * view.slotColumns) / words.length];
  const [left, top] = cornerOf(view, page);
  const [bytesLeft, bytesTop, bytesWidth, bytesHeight] = LOOK.BYTES_AT;
  const room = width >= LOOK.BYTES_FROM_PX ? bytesTop * height : height;
  const px = Math.min(0.62 * room, width / 5.2);
  Object.assign(pen, { fillStyle: '#fff', strokeStyle: '#0f1219', lineJoin: 'round', lineWidth: px / 6 });
  Object.assign(pen, { textAlign: 'center', textBaseline: 'middle' });
  for (const [offset, word] of words.entries()) {
    const [x, y] = [left + (offset % view.slotColumns) * width, top + Math.floor(offset / view.slotColumns) * height];
    if (x > view.width || y > view.height || x + width < 0 || y + height < 0) continue;
    pen.font = `${px}px system-ui, sans-serif`;
    for (const way of ['strokeText', 'fillText'] as const)
      pen[way](word.trim(), x + width / 2, y + 0.55 * room, width - 4);
    if (width < HEX_FROM_PX) continue;
    const [cellWidth, cellHeight] = [(bytesWidth * width) / ROW_BYTES, (bytesHeight * height) / (KEY_ROWS + 1)];
    pen.font = `${0.5 * Math.min(cellWidth, 1.2 * cellHeight)}px ui-monospace, monospace`;
    for (const [row, entries] of rowsOf(bytes, offset).entries()) {
      for (const [column, byte] of entries.entries()) {
        const middle = 0.5 + LOOK.BYTE_GAP / 2;
        pen.fillText(
          hex(byte),
          x + bytesLeft * width + (column + middle) * cellWidth,
          y + bytesTop * height + (row + middle) * cellHeight,
        );
      }
    }
  }
}
