import type { JSX } from 'preact';
import { poolOf } from '../../../audit/ledger';
import { sum } from '../../../base/collections';
import { count } from '../../../base/format';
import { ofRole, roleOf } from '../../../protocol/fleet';
import type { PoolProps } from '../selection';

/** All the workers of the role on show, each with its pool's size and how full it is. Nothing for a role of one. */
export function WorkerStrip({ picture, worker, controls }: PoolProps): JSX.Element | null {
  const { config, ledger, lane, pair } = picture;
  const role = roleOf(config, worker);
  const workers = ofRole(config, role);
  if (workers.length === 1) return null;
  return (
    <p class="worker-strip">
      {workers.map(({ id, index, poolPages }) => {
        const held = sum(
          poolOf(ledger, id)
            .holders.runs()
            .map(({ start, end }) => end - start),
        );
        const size = count(poolPages * config.pageTokens);
        return (
          <button
            key={id}
            type="button"
            aria-current={id === worker || undefined}
            title={`${id}: ${size} slots, ${count(held)} of ${count(poolPages)} pages held${id === pair[role] ? ', has this request' : ''}`}
            onClick={() =>
              controls.select(id === pair[role] ? null : { kind: 'page', lane: lane.index, worker: id, page: 0 })
            }
          >
            <b>
              {id === pair[role] && '▸ '}#{index}
            </b>{' '}
            {size}
            <i style={{ width: `${(100 * held) / poolPages}%` }} />
          </button>
        );
      })}
    </p>
  );
}
