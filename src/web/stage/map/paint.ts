// Draws a pool in as much detail as the zoom allows: pixels, then pages, then slots with their words.

import { type RGBColor, rgb, type ZoomTransform } from 'd3';
import { poolOf } from '../../../audit/ledger';
import type { PoolOwner } from '../../../protocol/workers';
import type { Size } from '../../shell/hooks/use-size';
import { isStale, type Picture, pageState, tableIn } from '../playback/picture';
import { tenantBadge, tenantColour } from '../playback/tenants';
import { piecesOf, tokensOfRun } from '../playback/text';
import { type Box, type MapLayout, pageBox, slotBox, visiblePages } from './layout';

export const MIN_PAGE_PX = 16;
const MIN_NUMBER_PX = 48;
const MIN_WORD_PX = 46;
const MIN_TEXT_PX = 11;
const OPACITY = { inUse: 1, cached: 0.75, reservedStale: 0.55, stale: 0.24 };
/** Behind words, the same shades are lighter. */
const BEHIND_WORDS = 0.5;

export interface MapScene {
  picture: Picture;
  worker: PoolOwner;
  layout: MapLayout;
  zoom: ZoomTransform;
  size: Size;
}

export function paintMap(canvas: HTMLCanvasElement, scene: MapScene): void {
  const { size, layout, zoom } = scene;
  // Setting a size also clears the canvas.
  canvas.width = size.width * devicePixelRatio;
  canvas.height = size.height * devicePixelRatio;
  const context = canvas.getContext('2d');
  if (!context || canvas.width === 0 || canvas.height === 0) return;
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const ink = { colour: style.color, font: style.fontFamily };
  if (layout.page.width * zoom.k < MIN_PAGE_PX) paintPixels(context, scene);
  else for (const page of visiblePages(layout, zoom, size)) paintPage(context, scene, page, ink);
  outlineReserved(context, scene, ink.colour);
}

function opacityOf(stale: boolean, holder: number | undefined): number {
  if (!stale) return holder === undefined ? OPACITY.cached : OPACITY.inUse;
  return holder === undefined ? OPACITY.stale : OPACITY.reservedStale;
}

/** One pixel a page, stretched: tens of thousands of rectangles would not keep up with scrubbing. */
function paintPixels(context: CanvasRenderingContext2D, { picture, worker, layout, zoom }: MapScene): void {
  const { playback, ledger } = picture;
  const image = new ImageData(layout.columns, layout.rows);
  const colours: RGBColor[] = [];
  const { slots, holders } = poolOf(ledger, worker);
  // A page takes the colour of its first slots, so those are painted last.
  for (const {
    start,
    end,
    value: { writer },
  } of slots.runs().reverse()) {
    const colour = colours[writer] ?? rgb(tenantColour(playback, playback.requestAt(writer).tenant));
    colours[writer] = colour;
    for (let page = Math.floor(start / ledger.pageTokens); page * ledger.pageTokens < end; page++) {
      image.data[page * 4] = colour.r;
      image.data[page * 4 + 1] = colour.g;
      image.data[page * 4 + 2] = colour.b;
      const holder = holders.at(page)?.at(-1);
      image.data[page * 4 + 3] = 255 * opacityOf(writer !== holder && isStale(ledger, worker, page, holder), holder);
    }
  }
  const pixels = new OffscreenCanvas(layout.columns, layout.rows);
  pixels.getContext('2d')?.putImageData(image, 0, 0);
  const first = pageBox(layout, zoom, 0);
  // Where pages outnumber pixels, picking one for each pixel would hide the rest.
  context.imageSmoothingEnabled = first.width * devicePixelRatio < 1;
  context.drawImage(pixels, first.x, first.y, first.width * layout.columns, first.height * layout.rows);
}

function paintPage(
  context: CanvasRenderingContext2D,
  scene: MapScene,
  page: number,
  ink: { colour: string; font: string },
): void {
  const { picture, worker, layout, zoom } = scene;
  const { playback, ledger } = picture;
  const { contents, holder, writer, stale } = pageState(ledger, worker, page);
  const box = inset(pageBox(layout, zoom, page));
  const slotWidth = box.width / layout.slotColumns;
  const withWords = slotWidth >= MIN_WORD_PX;
  const fill = ({ x, y, width, height }: Box, colour: string, opacity: number): void => {
    Object.assign(context, { fillStyle: colour, globalAlpha: opacity });
    context.fillRect(x, y, width, height);
  };
  const write = (text: string, { x, y, width, height }: Box): void => {
    if (height < MIN_TEXT_PX) return;
    const font = `${Math.max(MIN_TEXT_PX, Math.min(18, height * 0.8, width / 4.2))}px ${ink.font}`;
    Object.assign(context, {
      fillStyle: ink.colour,
      globalAlpha: 1,
      font,
      textAlign: 'center',
      textBaseline: 'middle',
    });
    context.fillText(text, x + width / 2, y + height / 2, width - 2);
  };
  fill(box, ink.colour, 0.04);
  for (const run of withWords ? contents : contents.slice(0, 1)) {
    const { tenant } = playback.requestAt(run.writer);
    const colour = tenantColour(playback, tenant);
    const opacity = opacityOf(run.writer === writer ? stale : run.writer !== holder, holder);
    if (!withWords) {
      fill(box, colour, opacity);
      write(tenantBadge(playback, tenant) + (box.width >= MIN_NUMBER_PX ? ` ${page}` : ''), box);
      continue;
    }
    for (const [index, piece] of piecesOf(playback, tokensOfRun(playback, run)).entries()) {
      const slot = inset(slotBox(layout, box, run.offset + index), 0.5);
      fill(slot, colour, opacity * BEHIND_WORDS);
      write(piece, slot);
    }
  }
}

function inset({ x, y, width, height }: Box, by = Math.min(3, width / 32)): Box {
  return { x: x + by, y: y + by, width: width - 2 * by, height: height - 2 * by };
}

/** One line round all the pages that the followed request holds. */
function outlineReserved(
  context: CanvasRenderingContext2D,
  { picture, worker, layout, zoom }: MapScene,
  colour: string,
): void {
  const { holders } = poolOf(picture.ledger, worker);
  const held = (page: number): boolean => holders.at(page)?.includes(picture.request.request) ?? false;
  const { columns } = layout;
  const edge = (x: number, y: number, across: number, down: number): void => {
    context.moveTo(x, y);
    context.lineTo(x + across, y + down);
  };
  context.beginPath();
  for (const page of tableIn(picture, worker).filter(held)) {
    const [top, bottom] = [!held(page - columns), !held(page + columns)];
    const left = page % columns === 0 || !held(page - 1);
    const right = (page + 1) % columns === 0 || !held(page + 1);
    if (!(top || bottom || left || right)) continue;
    const { x, y, width, height } = pageBox(layout, zoom, page);
    if (top) edge(x, y, width, 0);
    if (bottom) edge(x, y + height, width, 0);
    if (left) edge(x, y, 0, height);
    if (right) edge(x + width, y, 0, height);
  }
  Object.assign(context, { strokeStyle: colour, globalAlpha: 1, lineWidth: 2, lineCap: 'square' });
  context.stroke();
}
