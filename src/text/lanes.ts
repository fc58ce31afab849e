import type { RunResult } from '../audit/results';
import { count } from '../base/format';
import type { Defences, EngineConfig, Rejection } from '../protocol/config';
import { FULL_KEY_BITS, NO_DEFENCES } from '../protocol/config';
import { hostPages, isFleet, ofRole, rejectionOf } from '../protocol/fleet';
import { isTrained } from '../protocol/models';
import { ROLES, type Role } from '../protocol/workers';
import { ifIdle, type Requests } from './bug-needs';

const MOST_NAMED = 2;

const ENGINE_SUMMARIES: Record<Rejection, string> = {
  placeholder: 'a rejected prompt runs as a placeholder',
  'after-forward': 'the placeholder runs, then is retired',
  'at-admission': 'a rejected prompt is retired at admission',
};

/** A lane's engine in words, or with anything else set, its engine and those things. */
export function describeLane(config: EngineConfig, requests?: Requests): string {
  const { rejection, defences, cacheKeyBits = FULL_KEY_BITS } = config;
  const changed = Object.entries(defences).filter(([name, value]) => value !== NO_DEFENCES[name as keyof Defences]);
  const odd = config.workers.filter((worker) => rejectionOf(worker, config) !== rejection);
  const names = [
    ...odd.slice(0, MOST_NAMED).map((worker) => `${worker.id} on ${rejectionOf(worker, config)}`),
    odd.length > MOST_NAMED && `${odd.length - MOST_NAMED} more on another engine`,
    isFleet(config) &&
      `${ROLES.map((role) => `${ofRole(config, role).length} ${role}`).join(' and ')}, ${config.routing ?? 'round-robin'}`,
    config.transfer === 'pull' && 'pulled transfers',
    config.prefixCache && `a prefix cache${cacheKeyBits < FULL_KEY_BITS ? ` with ${cacheKeyBits}-bit keys` : ''}`,
    config.hostPoolTokens && (hostPages(config) > 0 ? 'a host tier' : 'no host tier, as that needs a prefix cache'),
    config.asyncScheduling && 'async scheduling',
    ...(config.bugs ?? []).map((bug) => `the bug ${bug}${ifIdle(bug, config, requests)}`),
    ...changed.map(([name, value]) => (value === true ? name : `${name}: ${value ?? 'none'}`)),
    config.routerCancels === false && 'a router that does not cancel',
    config.hasPolicy && 'its own policy',
  ].filter(Boolean);
  return names.length > 0 ? [rejection, ...names].join(' + ') : ENGINE_SUMMARIES[rejection];
}

/** The pools of a role, with equal ones counted together: "2 × 192 + 128". A `unit` of a page gives pages. */
export function describePools(config: EngineConfig, role: Role, unit = 1): string {
  const sizes = ofRole(config, role).map(({ poolPages }) => (poolPages * config.pageTokens) / unit);
  const groups = [...new Set(sizes)].map((size) => [sizes.filter((each) => each === size).length, size] as const);
  return groups.map(([workers, size]) => `${workers > 1 ? `${workers} × ` : ''}${count(size)}`).join(' + ');
}

export function describeBackend({ backend, backendDetail }: Pick<RunResult, 'backend' | 'backendDetail'>): string {
  return backendDetail ? `${backend} (${backendDetail})` : backend;
}

export function describeRunner(run: Pick<RunResult, 'model' | 'backend' | 'backendDetail'>): string {
  return `Simulated on ${describeBackend(run)}${isTrained(run.model) ? `, with ${run.model}` : ''}`;
}
