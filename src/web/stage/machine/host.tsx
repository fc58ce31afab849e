import './host.css';
import type { JSX } from 'preact';
import { count, plural } from '../../../base/format';
import { hostPages, legOf } from '../../../protocol/fleet';
import type { Pair } from '../../../protocol/workers';
import { Term } from '../../shell/glossary';
import type { Flight } from '../playback/flights';
import type { Picture } from '../playback/picture';
import type { Controls } from '../selection';
import type { Status } from './status';
import { Track } from './track';
import { Pool } from './workers';

interface HostProps {
  picture: Picture;
  controls: Controls;
  open: Pair;
  flights: Flight[];
}

/** The host tier, above prefill, and the link between them. It carries every prefill worker's copies. */
export function HostBox({ open, flights, ...shared }: HostProps): JSX.Element {
  const { config } = shared.picture;
  const [status, tone] = hostStatus(shared.picture);
  const isStore = (flight: Flight): boolean => 'batch' in flight && legOf(flight.batch) === 'store';
  return (
    <div class="host-tier" data-part="host">
      <div class="worker host">
        <div class="worker-heading">
          <b>
            <Term of="host tier" inFigure>
              Host tier
            </Term>
          </b>
          <span class={`status ${tone}`}>{status}</span>
          <span class="size">holds {count(hostPages(config) * config.pageTokens)} tokens</span>
        </div>
        <Pool {...shared} worker="host" />
      </div>
      <Track {...shared} name="for-host" open={open} flights={flights} goesUp={isStore} />
    </div>
  );
}

const VERBS = {
  store: { posted: 'is storing', landed: 'has stored', lost: 'failed to store' },
  load: { posted: 'is giving back', landed: 'gave back', lost: 'failed to give back' },
};

function hostStatus({ progress: { hostCopy } }: Picture): Status {
  if (!hostCopy) return ['keeps evicted pages', ''];
  const { leg, pages, state } = hostCopy;
  return [`${VERBS[leg === 'store' ? leg : 'load'][state]} ${plural(pages, 'page')}`, state === 'lost' ? 'bad' : ''];
}
