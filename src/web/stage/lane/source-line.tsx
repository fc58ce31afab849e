import { linkVertical } from 'd3';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useSize } from '../../shell/hooks/use-size';

/** A map fires this when it has moved its marker. */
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
    // On a phone the reply stays in view while the pool scrolls behind it.
    addEventListener('scroll', draw);
    return () => {
      lane.removeEventListener(MARKER_MOVED, draw);
      removeEventListener('scroll', draw);
    };
  });
  return (
    <svg ref={svg} class="source-line" aria-hidden="true">
      <path />
    </svg>
  );
}

function pathIn(lane: HTMLElement): string {
  const origin = lane.getBoundingClientRect();
  const page = lane.querySelector('[data-attended]')?.getClientRects()[0];
  const reader = lane.querySelector('[data-reader]');
  // Keeps the token in view when the reply is longer than its box.
  if (reader instanceof HTMLElement) reader.parentElement?.scrollTo({ top: reader.offsetTop - reader.offsetHeight });
  const token = reader?.getClientRects()[0];
  if (!page || !token) return '';
  const source: [number, number] = [page.left + page.width / 2 - origin.left, page.bottom - origin.top];
  const target: [number, number] = [token.left + token.width / 2 - origin.left, token.top - origin.top];
  return linkVertical()({ source, target }) ?? '';
}
