import autoTruncate from '../../public/scenarios/auto-truncate.json';
import cacheTiming from '../../public/scenarios/cache-timing.json';
import coldPool from '../../public/scenarios/cold-pool.json';
import doubleRelease from '../../public/scenarios/double-release.json';
import earlyRead from '../../public/scenarios/early-read.json';
import earlyRelease from '../../public/scenarios/early-release.json';
import earlySend from '../../public/scenarios/early-send.json';
import everyday from '../../public/scenarios/everyday.json';
import failedLoad from '../../public/scenarios/failed-load.json';
import falseDrain from '../../public/scenarios/false-drain.json';
import hardened from '../../public/scenarios/hardened.json';
import holdRunsOut from '../../public/scenarios/hold-runs-out.json';
import hostSalt from '../../public/scenarios/host-salt.json';
import imageId from '../../public/scenarios/image-id.json';
import incident from '../../public/scenarios/incident.json';
import keyCollision from '../../public/scenarios/key-collision.json';
import lateLoad from '../../public/scenarios/late-load.json';
import lateStep from '../../public/scenarios/late-step.json';
import lateStore from '../../public/scenarios/late-store.json';
import lateWrite from '../../public/scenarios/late-write.json';
import lateZeroing from '../../public/scenarios/late-zeroing.json';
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
import sourceReused from '../../public/scenarios/source-reused.json';
import staleEntry from '../../public/scenarios/stale-entry.json';
import strandedPages from '../../public/scenarios/stranded-pages.json';
import threeEngines from '../../public/scenarios/three-engines.json';
import twoWriters from '../../public/scenarios/two-writers.json';
import untaggedKey from '../../public/scenarios/untagged-key.json';
import wrongAdapter from '../../public/scenarios/wrong-adapter.json';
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
    'host-salt': hostSalt,
    'early-read': earlyRead,
    'failed-load': failedLoad,
    'late-store': lateStore,
    'late-load': lateLoad,
    'wrong-adapter': wrongAdapter,
    'untagged-key': untaggedKey,
    'image-id': imageId,
    'late-step': lateStep,
    'late-zeroing': lateZeroing,
    'early-send': earlySend,
    'source-reused': sourceReused,
    hardened,
    everyday,
    'real-leak': realLeak,
    'real-cold-pool': realColdPool,
    'real-late-write': realLateWrite,
  }) as [string, ScenarioFile][],
);
