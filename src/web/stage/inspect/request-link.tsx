import './request-link.css';
import type { JSX } from 'preact';
import { TenantBadge } from '../lane/badge';
import type { Playback } from '../playback/playback';
import type { Controls } from '../selection';

export function RequestLink({
  playback,
  request,
  controls,
}: {
  playback: Playback;
  request: number;
  controls: Controls;
}): JSX.Element {
  const { id, tenant } = playback.requestAt(request);
  return (
    <button type="button" class="plain request-link" onClick={() => controls.select({ kind: 'request', request })}>
      <TenantBadge playback={playback} name={tenant} /> <u>{id === tenant ? 'its request' : id}</u>
    </button>
  );
}
