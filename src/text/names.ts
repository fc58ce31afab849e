// Readable names for settings and faults. Their fields and flags come second, where they are shown at all.

import type { Bug } from '../protocol/bugs';
import { type Defences, type EngineConfig, FULL_KEY_BITS, NO_DEFENCES, type Rejection } from '../protocol/config';
import { hostPages, rejectionOf } from '../protocol/fleet';
import { ifIdle, type Requests } from './bug-needs';

export const ENGINE_NAMES: Record<Rejection, string> = {
  placeholder: 'Engine with the bug',
  'after-forward': 'Fix after the forward pass',
  'at-admission': 'Fix at admission',
};

export const BEFORE_AND_AFTER: [string, string] = ['Before the fix', 'After the fix'];

export const DEFENCE_NAMES: Record<keyof Defences, string> = {
  lengthCheck: 'Length check',
  checksum: 'Checksum',
  canary: 'KV canary',
  pageTags: 'Page tags',
  deferredRelease: 'Deferred release',
  holdMs: 'Hold timer',
  strictDrain: 'Strict drain',
  maxTransferPages: 'Pages in a batch',
  patientProxy: 'Patient proxy',
  zeroOnRelease: 'Zero on release',
  autoTruncate: 'Auto-truncate',
  leaseHeartbeat: 'Lease heartbeat',
  cacheSalt: 'Cache salt',
  cacheRollback: 'Cache rollback',
};

export const BUG_NAMES: Record<Bug, string> = {
  'host-key-unsalted': 'No salt in the host tier’s key',
  'key-omits-adapter': 'No adapter in the key',
  'key-untagged': 'Adapter and salt look alike',
  'key-trusts-image-id': 'An image’s id is its key',
  'load-not-awaited': 'Does not wait for a load',
  'load-error-ignored': 'Ignores a failed load',
  'store-target-unlocked': 'No lock during a store',
  'load-source-unlocked': 'No lock during a load',
  'step-not-awaited': 'Frees before a queued step',
  'zeroing-not-awaited': 'Frees before queued zeroing',
  'chunk-sent-early': 'Sends before it has computed',
  'source-freed-early': 'Frees before it has sent',
};

export function describeLanePlainly(config: EngineConfig, requests?: Requests): string {
  const { rejection, defences, cacheKeyBits = FULL_KEY_BITS } = config;
  const odd = config.workers.filter((worker) => rejectionOf(worker, config) !== rejection).length;
  const changed = Object.entries(DEFENCE_NAMES).flatMap(([field, name]) => {
    const value = defences[field as keyof Defences];
    if (value === NO_DEFENCES[field as keyof Defences]) return [];
    return value === true ? name : `${name} (${value ?? 'none'})`;
  });
  const bugs = (config.bugs ?? []).map((bug) => [`Bug: ${BUG_NAMES[bug]}`, ifIdle(bug, config, requests)] as const);
  // The line may be cut short, so what does the harm comes first.
  return [
    ...bugs.flatMap(([name, idle]) => (idle ? [] : name)),
    ENGINE_NAMES[rejection] + (odd > 0 ? `, but for ${odd} of the workers` : ''),
    config.transfer === 'pull' && 'Pulled transfers',
    config.prefixCache && `Prefix cache${cacheKeyBits < FULL_KEY_BITS ? ` with ${cacheKeyBits}-bit keys` : ''}`,
    config.hostPoolTokens && (hostPages(config) > 0 ? 'Host tier' : 'No host tier without a prefix cache'),
    config.asyncScheduling && 'Async scheduling',
    ...changed,
    config.routerCancels === false && 'Router that does not cancel',
    config.hasPolicy && 'Its own policy',
    ...bugs.flatMap(([name, idle]) => (idle ? name + idle : [])),
  ]
    .filter(Boolean)
    .join(bugs.length > 0 ? ' · ' : ' + ');
}
