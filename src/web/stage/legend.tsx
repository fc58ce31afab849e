import './legend.css';
import type { JSX } from 'preact';
import { TenantBadge } from './lane/badge';
import type { LanePlayback, Playback } from './playback/playback';

const STATES = [
  ['in-use', 'in use'],
  ['stale', 'left over'],
  ['held', 'reserved'],
];
const MAX_TENANTS = 6;

/** Those that only some runs have. */
const RARER: [state: string, name: string, occurs: (lane: LanePlayback) => boolean][] = [
  ['in-use cached', 'cached', ({ result }) => result.config.prefixCache ?? false],
  ['kept-back', 'held', ({ holds }) => holds.length > 0],
  ['overwritten', 'overwritten', ({ overwrites }) => overwrites.length > 0],
];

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
          ...RARER.filter(([, , occurs]) => playback.lanes.some(occurs)).map(([state, name]) => [state, name]),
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
