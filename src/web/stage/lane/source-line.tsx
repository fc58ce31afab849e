import './source-line.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useSize } from '../../shell/hooks/use-size';

/** Between pages, in page-grid.css. */
const GAP_PX = 4;

/** A pool fires this when it has moved its pages or its marker. */
export const MARKER_MOVED = 'markermoved';

/** Joins the marked output token to the page that it came from. Both are found in the lane after layout. */
export function SourceLine(): JSX.Element {
  const svg = useRef<SVGSVGElement>(null);
  useSize(svg);
  useLayoutEffect(() => {
    const lane = svg.current?.parentElement;
    if (!lane) return undefined;
    const draw = (): void => svg.current?.firstElementChild?.setAttribute('d', pathIn(lane));
    draw();
    lane.addEventListener(MARKER_MOVED, draw);
    return () => lane.removeEventListener(MARKER_MOVED, draw);
  });
  return (
    <svg ref={svg} class="source-line" aria-hidden="true">
      <path />
    </svg>
  );
}

/** It runs down the gap beside the page and along the gap above the reply, and so crosses no text. */
function pathIn(lane: HTMLElement): string {
  const source = lane.querySelector('.decode [data-attended]');
  const reader = lane.querySelector<HTMLElement>('[data-reader]');
  // Keeps the token in view when the reply is longer than its box.
  reader?.parentElement?.scrollTo({ top: reader.offsetTop - reader.offsetHeight / 4 });
  const [page, token, reply] = [source, reader, lane.querySelector('.reply')].map((part) => part?.getClientRects()[0]);
  if (!page || !token || !reply) return '';
  const { left, top } = lane.getBoundingClientRect();
  const onFirstLine = token.top - reply.top < token.height;
  const start = source?.matches('.page')
    ? [page.right + GAP_PX / 2, page.top + page.height / 2]
    : [page.left + page.width / 2, page.bottom];
  const [x = 0, y = 0] = start;
  return `M${x - left},${y - top}V${reply.top - GAP_PX - top}H${token.left + token.width / 2 - left}V${(onFirstLine ? token.top : reply.top + GAP_PX) - top}`;
}
