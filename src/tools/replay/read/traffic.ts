// Any number of files as one trace.
import { least } from 'd3';
import { sum } from '../../../base/collections';
import { InputError, inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { seededRandom } from '../../../base/random';
import { type Choices, INVENTED_TENANTS, Question } from './choices';
import { FileReading, type TimedRequests, type TracedRequest } from './file';
import { type TraceFile, textOfTrace } from './rows';
import type { FileSummary } from './summary';

export const NO_TENANT = '(no tenant)';

export interface TrafficTrace {
  /** In order of arrival. */
  requests: TracedRequest[];
  tenants: number;
  tenantsInvented: boolean;
  /** The times count from 1970, and not from a start of each file's own. */
  isDated: boolean;
  files: FileSummary[];
}

export async function inFile<T>(file: TraceFile, { encoding }: Choices, read: (text: string) => T): Promise<T> {
  try {
    return read(await textOfTrace(file, encoding));
  } catch (error) {
    throw error instanceof InputError ? error.under(file.name) : error;
  }
}

export async function readTraffic(sources: readonly TraceFile[], choices: Choices = {}): Promise<TrafficTrace> {
  let requests: TracedRequest[] = [];
  const timed: TimedRequests[] = [];
  const files: FileSummary[] = [];
  for (const [index, source] of sources.entries()) {
    const place = { name: source.name, index, isAlone: sources.length === 1, requestsBefore: requests.length };
    const file = await inFile(source, choices, (text) => new FileReading(place, choices).read(text));
    if (file.requests.length === 0) throw noRequestsIn(file.summary);
    requests = requests.concat(file.requests);
    timed.push(...file.timed);
    files.push(file.summary);
  }
  doubtMissingPages(files);
  const { rate } = choices;
  if (rate) for (const [index, request] of requests.entries()) request.at = Math.round((index * 1000) / rate);
  else setTimes(timed, files);
  requests.sort((a, b) => a.at - b.at);

  const tenantsInvented = requests.every(({ tenant }) => tenant === '');
  if (tenantsInvented) inventTenants(requests, choices);
  for (const request of requests) request.tenant ||= NO_TENANT;
  const tenants = new Set(requests.map(({ tenant }) => tenant)).size;
  return { requests, tenants, tenantsInvented, isDated: timed.some(({ isDated }) => isDated), files };
}

function doubtMissingPages(files: readonly FileSummary[]): void {
  const given = sum(files.map(({ requests, rowsLeftOut }) => requests + rowsLeftOut));
  const page = files.find(({ rowsOnAllPages = 0 }) => rowsOnAllPages > given);
  page?.doubts.push(
    `It is a page of ${count(page.rowsOnAllPages ?? 0)} rows, and ${count(given)} were given. Add the other pages.`,
  );
}

function noRequestsIn({ name, doubts, notes }: FileSummary): InputError {
  return inputError(['It has no requests.', ...doubts, ...notes].join(' '), name);
}

function setTimes(timed: readonly TimedRequests[], files: readonly FileSummary[]): void {
  const [dated, undated] = [true, false].map((kind) => timed.find(({ isDated }) => isDated === kind)?.requests[0]);
  if (dated && undated) {
    const [first, second] = [dated, undated].map(({ file, line }) => `${files[file]?.name}, line ${line}`);
    throw new Question(['time'], `The times are not on one clock: ${first} has a date, and ${second} has none.`);
  }
  const start = least(timed.map(({ microseconds }) => least(microseconds) ?? 0)) ?? 0;
  for (const { requests, microseconds } of timed)
    for (const [index, request] of requests.entries())
      request.at = Math.round(Math.round((microseconds[index] ?? 0) - start) / 1e3);
}

function inventTenants(requests: readonly TracedRequest[], { tenants = INVENTED_TENANTS, seed = 1 }: Choices): void {
  const random = seededRandom(seed, 0);
  const names = Array.from({ length: tenants }, (_, index) => `invented-${index + 1}`);
  for (const request of requests) request.tenant = names[random(tenants)] as string;
}
