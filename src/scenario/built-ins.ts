import autoTruncate from '../../public/scenarios/auto-truncate.json';
import cacheTiming from '../../public/scenarios/cache-timing.json';
import coldPool from '../../public/scenarios/cold-pool.json';
import doubleRelease from '../../public/scenarios/double-release.json';
import earlyRelease from '../../public/scenarios/early-release.json';
import everyday from '../../public/scenarios/everyday.json';
import falseDrain from '../../public/scenarios/false-drain.json';
import hardened from '../../public/scenarios/hardened.json';
import holdRunsOut from '../../public/scenarios/hold-runs-out.json';
import incident from '../../public/scenarios/incident.json';
import keyCollision from '../../public/scenarios/key-collision.json';
import lateWrite from '../../public/scenarios/late-write.json';
import leak from '../../public/scenarios/leak.json';
import leaseExpires from '../../public/scenarios/lease-expires.json';
import lostTransfer from '../../public/scenarios/lost-transfer.json';
import oneSidedReject from '../../public/scenarios/one-sided-reject.json';
import oneSmallNode from '../../public/scenarios/one-small-node.json';
import partialTransfer from '../../public/scenarios/partial-transfer.json';
import realColdPool from '../../public/scenarios/real-cold-pool.json';
import realLateWrite from '../../public/scenarios/real-late-write.json';
import realLeak from '../../public/scenarios/real-leak.json';
import routerWaits from '../../public/scenarios/router-waits.json';
import staleEntry from '../../public/scenarios/stale-entry.json';
import strandedPages from '../../public/scenarios/stranded-pages.json';
import threeEngines from '../../public/scenarios/three-engines.json';
import twoWriters from '../../public/scenarios/two-writers.json';
import type { ScenarioFile } from './types';

/** In teaching order. */
export const BUILT_INS: ReadonlyMap<string, ScenarioFile> = new Map(
  Object.entries({
    leak,
    'cold-pool': coldPool,
    'three-engines': threeEngines,
    incident,
    'one-sided-reject': oneSidedReject,
    'lost-transfer': lostTransfer,
    'late-write': lateWrite,
    'hold-runs-out': holdRunsOut,
    'stranded-pages': strandedPages,
    'early-release': earlyRelease,
    'double-release': doubleRelease,
    'auto-truncate': autoTruncate,
    'router-waits': routerWaits,
    'one-small-node': oneSmallNode,
    'two-writers': twoWriters,
    'false-drain': falseDrain,
    'partial-transfer': partialTransfer,
    'lease-expires': leaseExpires,
    'cache-timing': cacheTiming,
    'stale-entry': staleEntry,
    'key-collision': keyCollision,
    hardened,
    everyday,
    'real-leak': realLeak,
    'real-cold-pool': realColdPool,
    'real-late-write': realLateWrite,
  }) as [string, ScenarioFile][],
);
