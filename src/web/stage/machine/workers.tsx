import './workers.css';
import type { ComponentChildren, JSX } from 'preact';
import { poolOf } from '../../../audit/ledger';
import { sum } from '../../../base/collections';
import { capitalise, count } from '../../../base/format';
import { ofRole, roleOf } from '../../../protocol/fleet';
import { Term } from '../../shell/glossary';
import { lazyView } from '../../shell/lazy';
import { during } from '../playback/flights';
import type { PoolProps, WorkerProps } from '../selection';
import { Gate } from './gate';
import { Notice } from './notice';
import { PageGrid } from './page-grid';
import { PageTable } from './page-table';
import { decodeStatus, prefillStatus, type Status } from './status';

/** Past these a pool's words cannot all be shown at once, and it becomes a map. */
const MAX_GRID_PAGES = 32;
const MAX_GRID_PAGE_TOKENS = 32;

const PoolMap = lazyView('map', async () => (await import('../map/pool-map')).PoolMap, 'div');

export function PrefillBox(props: WorkerProps): JSX.Element {
  return (
    <WorkerBox {...props} status={prefillStatus(props.picture)}>
      <div class="worker-body">
        <Gate {...props} />
        <Pool {...props} />
      </div>
    </WorkerBox>
  );
}

export function DecodeBox(props: WorkerProps): JSX.Element {
  const { picture, worker } = props;
  const waiting = during(picture.lane.queued, picture.frame).filter((stay) => stay.worker === worker).length;
  return (
    <WorkerBox {...props} status={decodeStatus(picture)} queue={waiting > 0 && `${count(waiting)} in its queue`}>
      <PageTable {...props} />
      <Pool {...props} />
    </WorkerBox>
  );
}

type BoxProps = WorkerProps & { status: Status; queue?: string | false; children: ComponentChildren };

function WorkerBox({ status: [status, tone], queue, children, ...props }: BoxProps): JSX.Element {
  const { picture, worker } = props;
  const role = roleOf(picture.config, worker);
  const serves = worker === picture.pair[role];
  return (
    <div class={`worker ${role}`} data-part={role}>
      <div class="worker-heading">
        <b>
          <Term of={role} inFigure>
            {capitalise(worker)}
          </Term>
        </b>
        <span class={`status ${serves ? tone : ''}`}>{serves ? status : 'does not have this request'}</span>
        <Notice {...props}>
          {queue || `holds ${count(poolOf(picture.ledger, worker).pages * picture.config.pageTokens)} tokens`}
        </Notice>
      </div>
      <WorkerStrip {...props} />
      {children}
    </div>
  );
}

export function Pool(props: PoolProps): JSX.Element {
  const { picture, worker } = props;
  const { pages } = poolOf(picture.ledger, worker);
  const { pageTokens } = picture.config;
  const readable = pages <= MAX_GRID_PAGES && pageTokens <= MAX_GRID_PAGE_TOKENS;
  return readable ? <PageGrid {...props} /> : <PoolMap {...props} key={`${worker}/${pages}/${pageTokens}`} />;
}

/** All the workers of the role on show, each with its pool's size and how full it is. Nothing for a role of one. */
function WorkerStrip({ picture, worker, controls }: WorkerProps): JSX.Element | null {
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
