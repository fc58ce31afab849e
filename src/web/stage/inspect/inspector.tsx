import './inspector.css';
import type { JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Selection } from '../../shell/route/selection';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import { PageDetails } from './page-details';
import { RequestDetails } from './request-details';
import { TokenDetails } from './token-details';

interface InspectorProps {
  selection: Selection;
  pictures: Picture[];
  controls: Controls;
}

/** Covers the other lane, so that what is inspected stays in view. A request's panel covers both. */
export function Inspector({ selection, pictures, controls }: InspectorProps): JSX.Element | null {
  const panel = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus({ preventScroll: true });
    return () => opener?.focus({ preventScroll: true });
  }, []);
  const column = pictures.findIndex(({ lane }) => selection.kind === 'request' || lane.index === selection.lane);
  const picture = pictures[column];
  if (!picture) return null;
  const place = selection.kind === 'request' ? 'both' : column === 0 ? 'right' : 'left';
  return (
    <section ref={panel} class={`inspector card ${place}`} tabIndex={-1} aria-label="Inspector">
      <button type="button" class="close" onClick={() => controls.select(null)}>
        Close
      </button>
      {selection.kind === 'page' && (
        <PageDetails picture={picture} worker={selection.worker} page={selection.page} controls={controls} />
      )}
      {selection.kind === 'token' && <TokenDetails picture={picture} index={selection.index} controls={controls} />}
      {selection.kind === 'request' && <RequestDetails pictures={pictures} controls={controls} />}
    </section>
  );
}
