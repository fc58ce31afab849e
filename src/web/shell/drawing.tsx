// Redraws part of the page as plain SVG: boxes, text and paths. Libraries for this wrap the HTML in a foreignObject,
// which slide and drawing programs show as blank. This knows only what the stage's styles use.

import type { JSX } from 'preact';
import { render } from 'preact-render-to-string';
import { required } from '../../base/required';

const MARGIN_PX = 8;
const PNG_SCALE = 2;

export interface Drawing {
  svg: string;
  width: number;
  height: number;
}

export function drawAsSvg(root: HTMLElement): Drawing {
  const { x, y, width: innerWidth, height: innerHeight } = root.getBoundingClientRect();
  const [width, height] = [Math.ceil(innerWidth) + 2 * MARGIN_PX, Math.ceil(innerHeight) + 2 * MARGIN_PX];
  const area = { x: x - MARGIN_PX, y: y - MARGIN_PX, width, height };
  const svg = render(
    <svg xmlns="http://www.w3.org/2000/svg" width={width} height={height} viewBox={Object.values(area).join(' ')}>
      <title>KV Leak Lab: a simulation, with invented tenants and secrets</title>
      <rect {...area} fill={plain(getComputedStyle(document.body).backgroundColor)} />
      {new Painter().element(root)}
    </svg>,
  );
  return { svg, width, height };
}

export async function toPng({ svg, width, height }: Drawing): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(PNG_SCALE * width, PNG_SCALE * height);
  canvas.getContext('2d')?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

const pixel = required(new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true }), 'canvas');

/** Mixed colours are computed in notations that only browsers read. */
function plain(colour: string): string {
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha = 0] = pixel.getImageData(0, 0, 1, 1).data;
  return alpha === 0
    ? 'none'
    : `rgba(${red},${green},${blue},${(alpha / 255).toFixed(2)})`.replace(/^rgba(.*),1\.00/, 'rgb$1');
}

const boxOf = ({ x, y, width, height }: DOMRect, inset = 0) => ({
  x: (x + inset).toFixed(1),
  y: (y + inset).toFixed(1),
  width: Math.max(0, width - 2 * inset).toFixed(1),
  height: Math.max(0, height - 2 * inset).toFixed(1),
});

class Painter {
  private ids = 0;

  element(element: Element): JSX.Element | null {
    const style = getComputedStyle(element);
    if (!element.checkVisibility({ visibilityProperty: true }) || element.matches('.unseen, .map-tools, input'))
      return null;
    const bounds = element.getBoundingClientRect();
    if (element instanceof SVGSVGElement) return this.paths(element, bounds);
    if (element instanceof HTMLCanvasElement) return <image {...boxOf(bounds)} href={element.toDataURL()} />;
    const clip = style.overflowX !== 'visible' && `c${this.ids++}`;
    const children = [...element.childNodes].sort((a, b) => layerOf(a) - layerOf(b));
    return (
      <>
        {Array.from(element.getClientRects(), (rect) => this.box(rect, style))}
        {clip && (
          <clipPath id={clip}>
            <rect {...boxOf(bounds)} />
          </clipPath>
        )}
        <g clip-path={clip ? `url(#${clip})` : undefined}>
          {element instanceof HTMLSelectElement
            ? line(element.selectedOptions[0]?.text ?? '', new DOMRect(bounds.x + 6, bounds.y, 0, bounds.height), style)
            : children.map((node) =>
                node instanceof Element ? this.element(node) : node instanceof Text && lines(node, style),
              )}
        </g>
      </>
    );
  }

  private box(rect: DOMRect, style: CSSStyleDeclaration): JSX.Element {
    const rx = Number.parseFloat(style.borderTopLeftRadius) || undefined;
    const [stripe, between] = style.backgroundImage.startsWith('repeating')
      ? new Set(style.backgroundImage.match(/(color|rgba?)\([^)]*\)/g))
      : [];
    const pattern = stripe && between && `p${this.ids++}`;
    const fill = pattern ? `url(#${pattern})` : plain(style.backgroundColor);
    const strokeOf = (part: string) => {
      const [width, kind, colour] = ['width', 'style', 'color'].map((name) =>
        style.getPropertyValue(`${part}-${name}`),
      ) as [string, string, string];
      const px = kind === 'none' ? 0 : Number.parseFloat(width);
      return {
        stroke: plain(colour),
        'stroke-width': px,
        'stroke-dasharray': kind === 'solid' ? undefined : `${3 * px} ${2 * px}`,
      };
    };
    const { left, top, right, bottom } = rect;
    const edges = {
      top: [left, top, right, top],
      right: [right, top, right, bottom],
      bottom: [left, bottom, right, bottom],
      left: [left, top, left, bottom],
    };
    const all = strokeOf('border-right');
    const framed = Object.keys(edges).every((side) => strokeOf(`border-${side}`)['stroke-width'] > 0);
    const outline = strokeOf('outline');
    return (
      <>
        {pattern && (
          <pattern id={pattern} width="8" height="8" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
            <rect width="8" height="8" fill={plain(between)} />
            <rect width="4" height="8" fill={plain(stripe)} />
          </pattern>
        )}
        {(fill !== 'none' || framed) && (
          <rect {...boxOf(rect, framed ? all['stroke-width'] / 2 : 0)} rx={rx} fill={fill} {...(framed && all)} />
        )}
        {Object.entries(edges).map(([side, [x1, y1, x2, y2]]) => {
          const stroke = strokeOf(`border-${side}`);
          return (
            stroke['stroke-width'] > (framed ? all['stroke-width'] : 0) && (
              <line key={side} {...{ x1, y1, x2, y2 }} {...stroke} />
            )
          );
        })}
        {outline['stroke-width'] > 0 && (
          <rect
            {...boxOf(rect, -Number.parseFloat(style.outlineOffset) - outline['stroke-width'] / 2)}
            rx={rx}
            fill="none"
            {...outline}
          />
        )}
      </>
    );
  }

  private paths(svg: SVGSVGElement, bounds: DOMRect): JSX.Element {
    return (
      <svg {...boxOf(bounds)} viewBox={svg.getAttribute('viewBox') ?? undefined} aria-hidden="true">
        {Array.from(svg.querySelectorAll('path[d^="M"]'), (path) => {
          const { stroke, strokeWidth, strokeLinecap } = getComputedStyle(path);
          return (
            <path
              d={path.getAttribute('d') ?? ''}
              fill="none"
              stroke={plain(stroke)}
              stroke-width={strokeWidth}
              stroke-linecap={strokeLinecap as 'round'}
            />
          );
        })}
      </svg>
    );
  }
}

function layerOf(node: Node): number {
  return (node instanceof Element && Number.parseInt(getComputedStyle(node).zIndex, 10)) || 0;
}

/** The browser has already broken the text into lines, and says where each character is. */
function lines(node: Text, style: CSSStyleDeclaration): JSX.Element[] {
  const range = new Range();
  const found: { text: string; rect: DOMRect }[] = [];
  for (const { segment, index } of new Intl.Segmenter().segment(node.data)) {
    range.setStart(node, index);
    range.setEnd(node, index + segment.length);
    const rect = Array.from(range.getClientRects()).at(-1);
    if (!rect?.width) continue;
    const last = found.at(-1);
    if (last && Math.abs(last.rect.y - rect.y) < rect.height / 2) {
      const [from, to] = [Math.min(last.rect.left, rect.left), Math.max(last.rect.right, rect.right)];
      Object.assign(last, { text: last.text + segment, rect: new DOMRect(from, rect.y, to - from, rect.height) });
    } else found.push({ text: segment, rect });
  }
  return found.filter(({ text }) => text.trim()).map(({ text, rect }) => line(text, rect, style));
}

/** Its length is given, so that it keeps its place in another font. */
function line(text: string, { x, y, width, height }: DOMRect, style: CSSStyleDeclaration): JSX.Element {
  const { color, fontFamily, fontSize, fontWeight, fontStyle } = style;
  return (
    <text
      x={x.toFixed(1)}
      y={(y + height / 2 + 0.35 * Number.parseFloat(fontSize)).toFixed(1)}
      textLength={width ? width.toFixed(1) : undefined}
      fill={plain(color)}
      font-family={fontFamily}
      font-size={fontSize}
      font-weight={fontWeight}
      font-style={fontStyle}
    >
      {text.replaceAll(' ', '\u00A0').replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '')}
    </text>
  );
}
