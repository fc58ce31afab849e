// Changes to a draft. Each returns a new draft, which need not be valid: the worker says what is wrong with it.

import { max } from 'd3';
import type { LaneResult } from '../../../audit/results';
import { fateIn, type LengthBand, lengthBands } from '../../../engine/lengths';
import type { EngineConfig } from '../../../protocol/config';
import { ofRole } from '../../../protocol/fleet';
import type { Role } from '../../../protocol/workers';
import type { ScenarioFile } from '../../../scenario/types';

export type Path = readonly (string | number)[];

export function valueAt(draft: unknown, path: Path): unknown {
  return path.reduce(
    (parent, key) => (parent && Object.hasOwn(parent, key) ? (parent as Record<string, unknown>)[key] : undefined),
    draft,
  );
}

/** Setting a field to undefined removes it. */
export function withValue<T>(draft: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  const child = withValue(valueAt(draft, [key]), rest, value);
  if (Array.isArray(draft)) return draft.with(Number(key), child) as T;
  const entries = Object.entries({ ...draft, [key]: child });
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined)) as T;
}

/**
 * SGLang's rules suit pools of real size. On a teaching pool their reserve leaves requests stuck, and their longest reply
 * can be nothing. So this also makes room for the longest prompts that decode admitted and prefill ran in the last run.
 */
export function withSglangRules(draft: ScenarioFile, lastRun: readonly LaneResult[]): ScenarioFile {
  const fateOn = ({ config, requests }: LaneResult, reservedDecodeTokens: number | undefined) => {
    const longest = max(requests, (each) => (each.pagesReserved > 0 ? each.outputPosition : 1)) ?? 1;
    return fateIn(sglangBands(config, 'decode', reservedDecodeTokens), longest);
  };
  const deployment = { ...draft.deployment, rules: 'sglang' as const };
  const fitsReserve = (lane: LaneResult): boolean => fateOn(lane, deployment.reservedDecodeTokens) === 'fits';
  if (lastRun.length === 0 || !lastRun.every(fitsReserve)) deployment.reservedDecodeTokens ??= 0;
  // The rules keep a page back, and a reply needs one more.
  if (lastRun.some((lane) => fateOn(lane, 0) === 'empty')) deployment.decodePoolTokens += 2 * deployment.pageTokens;
  if (lastRun.some(wouldHangOnPrefill)) deployment.prefillPoolTokens += 2 * deployment.pageTokens;
  return { ...draft, deployment };
}

function wouldHangOnPrefill({ config, requests }: LaneResult): boolean {
  const bands = sglangBands(config, 'prefill');
  return requests.some(({ promptTokens }) => fateIn(bands, promptTokens) === 'hangs');
}

/** Under SGLang's rules, with only the smallest pool of one role in the way. */
function sglangBands(config: EngineConfig, role: Role, reservedDecodeTokens?: number): LengthBand[] {
  const { contextTokens, pageTokens } = config;
  const poolTokens = pageTokens * Math.min(...ofRole(config, role).map((worker) => worker.poolPages));
  const sides = { prefill: {}, decode: {}, [role]: { poolTokens } };
  return lengthBands({ rules: 'sglang', contextTokens, pageTokens, reservedDecodeTokens, ...sides });
}

export function addRequest(draft: ScenarioFile, newTenant: boolean): ScenarioFile {
  const unused = (stem: string, used: string[]): string => {
    let number = draft.requests.length + 1;
    while (used.includes(`${stem}-${number}`)) number++;
    return `${stem}-${number}`;
  };
  const tenants = draft.requests.map((request) => request.tenant);
  const request = {
    id: unused(
      'request',
      draft.requests.map(({ id }) => id),
    ),
    tenant: (newTenant ? undefined : tenants[0]) ?? unused('tenant', tenants),
    prompt: 'Locker code: 5150-demo\nKeep it safe.\nLocker code:',
    maxTokens: 16,
    stop: '\n',
  };
  return { ...draft, requests: [...draft.requests, request] };
}

export function removeRequest(draft: ScenarioFile, index: number): ScenarioFile {
  return moveExpectations(
    { ...draft, requests: draft.requests.toSpliced(index, 1) },
    draft.requests[index]?.id,
    undefined,
  );
}

/** A name may pass through another request's as it is typed. Its expectations wait under its last own name until it has one again. */
export function renameRequest(draft: ScenarioFile, index: number, id: string): ScenarioFile {
  const renamed = withValue(draft, ['requests', index, 'id'], id);
  const isTaken = (name: string | undefined): boolean =>
    draft.requests.some((other, at) => at !== index && other.id === name);
  if (isTaken(id)) return renamed;
  const before = draft.requests[index]?.id;
  const waiting = draft.lanes
    .flatMap((lane) => Object.keys(lane.expect ?? {}))
    .find((name) => !isTaken(name) && !/^traffic-\d+$/.test(name));
  return moveExpectations(renamed, isTaken(before) ? waiting : before, id);
}

export function sendEarlier(draft: ScenarioFile, index: number): ScenarioFile {
  return {
    ...draft,
    requests: draft.requests.toSpliced(index - 1, 2, ...draft.requests.slice(index - 1, index + 1).reverse()),
  };
}

export function workersIn(draft: ScenarioFile, role: Role): unknown[] {
  return [draft.deployment[`${role}Workers`] ?? {}].flat();
}

export function addWorker(draft: ScenarioFile, role: Role): ScenarioFile {
  return withValue(draft, ['deployment', `${role}Workers`], [...workersIn(draft, role), {}]);
}

/** A request that was pinned to it is left to the router, and other pins follow their workers. */
export function removeWorker(draft: ScenarioFile, role: Role, index: number): ScenarioFile {
  const field = `${role}Worker` as const;
  const requests = draft.requests.map((request) => {
    const pin = request[field];
    return pin === undefined || pin < index ? request : withValue(request, [field], pin > index ? pin - 1 : undefined);
  });
  return withValue(
    { ...draft, requests },
    ['deployment', `${role}Workers`],
    workersIn(draft, role).toSpliced(index, 1),
  );
}

/** An expectation follows its request, and leaves alone one that another request of that name has. */
function moveExpectations(draft: ScenarioFile, from: string | undefined, to: string | undefined): ScenarioFile {
  if (from === undefined || draft.requests.some(({ id }) => id === from)) return draft;
  const lanes = draft.lanes.map((lane) => {
    const verdict = valueAt(lane, ['expect', from]);
    if (verdict === undefined) return lane;
    const without = withValue(lane, ['expect', from], undefined);
    return to === undefined || valueAt(lane, ['expect', to]) ? without : withValue(without, ['expect', to], verdict);
  });
  return { ...draft, lanes };
}
