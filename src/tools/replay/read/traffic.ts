// Any number of files as one trace.
import { min } from 'd3';
import { remembered, sum } from '../../../base/collections';
import { InputError, inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { type Choices, Question } from './choices';
import { FileReading, type TracedRequest } from './file';
import { type TraceFile, textOfTrace } from './rows';
import type { FileSummary } from './summary';
import { settleTenants } from './tenants';

const SAME_IN_A_REPEAT = ['at', 'tenant', 'worker', 'promptTokens', 'maxTokens'] as const;

export interface TrafficTrace {
  /** In order of arrival. */
  requests: TracedRequest[];
  tenants: number;
  tenantsInvented: boolean;
  isOneCustomer: boolean;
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
  const files: FileSummary[] = [];
  for (const [index, source] of sources.entries()) {
    const place = { name: source.name, index, isAlone: sources.length === 1, requestsBefore: requests.length };
    const file = await inFile(source, choices, (text) => new FileReading(place, choices).read(text));
    const { doubts, notes } = file.summary;
    if (file.requests.length === 0)
      throw inputError(['It has no requests.', ...doubts, ...notes].join(' '), source.name);
    requests = requests.concat(file.requests);
    files.push(file.summary);
  }
  countFromStart(requests, files);
  requests = withoutRepeats(requests, files);
  doubtMissingPages(files);
  const { rate } = choices;
  if (rate) for (const [index, request] of requests.entries()) request.at = Math.round((index * 1000) / rate);
  requests.sort((a, b) => a.at - b.at);
  return { requests, ...settleTenants(requests, files, choices), files };
}

/** A download may list a request in two places, and two exports may overlap. */
function withoutRepeats(requests: readonly TracedRequest[], files: readonly FileSummary[]): TracedRequest[] {
  const firsts = new Map<string, TracedRequest>();
  return requests.filter((request) => {
    const first = request.id === null ? request : remembered(firsts, request.id, () => request);
    if (first === request || SAME_IN_A_REPEAT.some((field) => first[field] !== request[field])) return true;
    (files[request.file] as FileSummary).repeats++;
    return false;
  });
}

function doubtMissingPages(files: readonly FileSummary[]): void {
  const given = sum(files.map(({ requests, repeats, rowsLeftOut }) => requests - repeats + rowsLeftOut));
  const page = files.find(({ rowsOnAllPages = 0 }) => rowsOnAllPages > given);
  page?.doubts.push(
    `It is a page of ${count(page.rowsOnAllPages ?? 0)} rows, and ${count(given)} were given. Add the other pages.`,
  );
}

function countFromStart(requests: readonly TracedRequest[], files: readonly FileSummary[]): void {
  const [dated, undated] = [files.find(({ lineWith }) => lineWith.date), files.find(({ lineWith }) => lineWith.noDate)];
  if (dated && undated) {
    const both = `${dated.name}, line ${dated.lineWith.date} has a date, and ${undated.name}, line ${undated.lineWith.noDate}`;
    throw new Question(['time'], `The times are not on one clock: ${both} has none.`);
  }
  const start = min(requests, ({ at }) => at) ?? 0;
  for (const request of requests) request.at = Math.round(Math.round(request.at - start) / 1e3);
}
