import type { JSX } from 'preact';
import { TenantBadge } from './lane/badge';
import type { Playback } from './playback/playback';

const STATES = [
  ['in-use', 'in use'],
  ['stale', 'left over'],
  ['held', 'reserved'],
];
const MAX_TENANTS = 6;

export function Legend({ playback }: { playback: Playback }): JSX.Element {
  return (
    <div class="legend">
      <p>
        {playback.tenants.slice(0, MAX_TENANTS).map((name) => (
          <TenantBadge key={name} playback={playback} name={name} />
        ))}
        {playback.tenants.length > MAX_TENANTS && <span>and {playback.tenants.length - MAX_TENANTS} more</span>}
      </p>
      <p>
        {[
          ...STATES,
          ...(playback.lanes.some(({ result }) => result.config.prefixCache) ? [['in-use cached', 'cached']] : []),
          ['attended', playback.trained ? 'drew most on' : 'copied from'],
        ].map(([state, name]) => (
          <span key={state}>
            <i class={`swatch ${state}`} /> {name}
          </span>
        ))}
      </p>
    </div>
  );
}
