// What both front ends say and write about a replay.
import { csvFormatRows, descending, rollups } from 'd3';
import { textCell } from '../../base/csv';
import { count, plural } from '../../base/format';
import { required } from '../../base/required';
import { promptLimit } from '../../protocol/config';
import { isHarm, VERDICTS, type Verdict } from '../../protocol/verdicts';
import type { Exposure, Replay } from './replay';
import type { TracedRequest } from './traffic';

const LONG_WAIT_MS = 60_000;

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

export function nameRequest({ id, line }: TracedRequest): string {
  return id ?? `line ${count(line)}`;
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

export function headline(replay: Replay): string {
  const { length } = exposuresOf(replay);
  const garbled = replay.lanes[0]?.verdicts.garbled ?? 0;
  if (length === 0 && garbled > 0)
    return `With the bug, ${plural(garbled, 'response')} would have been wrong, as the prompt’s pages were never sent.`;
  if (length === 0) return 'No response would have read another tenant’s pages.';
  const victims = victimsOf(replay);
  return `With the bug, ${plural(length, 'response')} would have read ${plural(victims.length, 'request')} of ${plural(countByTenant(victims).length, 'tenant')}.`;
}

export function caveats({ traffic, sizes, lanes }: Replay): string[] {
  const limit = promptLimit(sizes, 'prefill');
  const over = traffic.requests.filter(({ promptTokens }) => promptTokens >= limit).length;
  const spellings = new Set(traffic.requests.map(({ tenant }) => tenant.toLowerCase())).size;
  const waitMs = Math.max(...lanes.map((lane) => lane.longestWaitMs));
  return [
    `Prefill rejects a prompt of ${count(limit)} tokens or more: ${count(over)} of these ${count(traffic.requests.length)}.`,
    traffic.tenantColumn === null
      ? `The trace has no column named tenant, so tenants were invented (${count(traffic.tenants)}) and dealt out at random.`
      : `Tenants are from the column ${traffic.tenantColumn}${spellings < traffic.tenants ? '. Some differ only in letter case, and count as different' : ''}.`,
    lanes.some(({ verdicts }) => verdicts.garbled > 0) &&
      'Garbled responses were wrong, but read no stranger’s pages: those were empty or their own tenant’s, or the reply was one token. Pools start empty here, so a warm server could expose more.',
    'Simulated, on one worker a side with illustrative times: which requests were read is an estimate, so do not notify anyone from it. Exposed means that attention read the pages; what reached the reply is not known.',
    waitMs > LONG_WAIT_MS &&
      `One pair of workers could not keep up, and a request waited ${elapsed(waitMs)}. Times shown are arrivals.`,
  ].filter((line) => line !== false);
}

/** One row for each exposed response and request that it read. Programs depend on these columns: add only at the end. */
export function exposuresCsv(replay: Replay): string {
  const columns = ['line', 'id', 'tenant', 'at_ms', 'prompt_tokens'];
  const cells = (index: number): string[] => {
    const { line, id, tenant, at, promptTokens } = requestAt(replay, index);
    return [String(line), textCell(id ?? ''), textCell(tenant), String(at), String(promptTokens)];
  };
  const header = [
    'lane',
    ...['response', 'read'].flatMap((role) => columns.map((column) => `${role}_${column}`)),
    'tenants_invented',
  ];
  const rows = replay.lanes.flatMap(({ name, exposures }) =>
    exposures.flatMap(({ request, read }) =>
      read.map((victim) => [name, ...cells(request), ...cells(victim), String(replay.traffic.tenantColumn === null)]),
    ),
  );
  return `${csvFormatRows([header, ...rows])}\n`;
}
