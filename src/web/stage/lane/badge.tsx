import './badge.css';
import type { JSX } from 'preact';
import type { Playback } from '../playback/playback';
import { tenantBadge, tenantColour } from '../playback/tenants';

export function TenantBadge({ playback, name }: { playback: Pick<Playback, 'tenants'>; name: string }): JSX.Element {
  return (
    <span class="tenant" style={{ '--tenant': tenantColour(playback, name) }}>
      <span class="badge" aria-hidden="true">
        {tenantBadge(playback, name)}
      </span>
      <bdi>{name}</bdi>
    </span>
  );
}
