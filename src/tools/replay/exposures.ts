// Who a replay found to be hit.
import { descending, rollups } from 'd3';
import { count } from '../../base/format';
import { required } from '../../base/required';
import { isHarm, VERDICTS, type Verdict } from '../../protocol/verdicts';
import type { Exposure } from './lane';
import type { TracedRequest } from './read/file';
import type { Replay } from './replay';

export function exposuresOf({ lanes }: Replay): Exposure[] {
  return lanes[0]?.exposures ?? [];
}

export function isHarmed({ lanes }: Replay): boolean {
  return lanes.some(({ verdicts }) => VERDICTS.some((verdict) => isHarm(verdict) && verdicts[verdict] > 0));
}

export function verdictsSeen({ lanes }: Replay): Verdict[] {
  return VERDICTS.filter((verdict) => verdict === 'exposed' || lanes.some(({ verdicts }) => verdicts[verdict] > 0));
}

export function requestAt({ traffic }: Replay, index: number): TracedRequest {
  return required(traffic.requests[index], 'request');
}

export function nameRequest({ traffic: { files } }: Replay, { id, file, line }: TracedRequest): string {
  return id ?? (files.length > 1 ? `${files[file]?.name.split(/[/\\]/).at(-1)}:${line}` : `line ${count(line)}`);
}

/** The requests that some exposed response read. */
export function victimsOf(replay: Replay): TracedRequest[] {
  return [...new Set(exposuresOf(replay).flatMap(({ read }) => read))].map((index) => requestAt(replay, index));
}

/** Tenants with how many of these requests are theirs, most first. */
export function countByTenant(requests: readonly TracedRequest[]): [string, number][] {
  return rollups(
    requests,
    (own) => own.length,
    ({ tenant }) => tenant,
  ).sort((a, b) => descending(a[1], b[1]));
}

export function elapsed(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const two = (value: number): string => String(Math.floor(value) % 60).padStart(2, '0');
  return `${Math.floor(seconds / 3600)}:${two(seconds / 60)}:${two(seconds)}`;
}
