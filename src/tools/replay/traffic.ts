import { inputError } from '../../base/errors';
import { count, quote } from '../../base/format';
import { parseWhole } from '../../base/numbers';
import { seededRandom } from '../../base/random';
import { decodeText } from '../../base/text';
import { LIMITS, type TimeUnit } from '../../scenario/limits';
import { badLine, type Row, readRows } from './rows';
import { arrivalsMs, type TimeCell } from './times';

const MAX_TRACE_REQUESTS = 2_000_000;
export const INVENTED_TENANTS = 20;

export interface TracedRequest {
  /** Its line in the file. */
  line: number;
  /** The file's own id for it, if it has a column of them. */
  id: string | null;
  tenant: string;
  /** Milliseconds after the first request. */
  at: number;
  promptTokens: number;
  maxTokens: number;
}

export interface TrafficTrace {
  /** In order of arrival. */
  requests: TracedRequest[];
  tenants: number;
  /** Where the tenants came from. Null if they were invented. */
  tenantColumn: string | null;
}

export interface TrafficOptions {
  timeUnit?: TimeUnit;
  /** How many tenants to invent where the file names none. */
  tenants?: number;
  seed?: number;
}

export function readTraffic(
  bytes: Uint8Array,
  { timeUnit, tenants = INVENTED_TENANTS, seed = 1 }: TrafficOptions = {},
): TrafficTrace {
  const requests: TracedRequest[] = [];
  const times: TimeCell[] = [];
  let tenantColumn: string | null = null;
  readRows(decodeText(bytes), (row) => {
    const { line, unit, time = '', id, tenant = '' } = row;
    if (requests.length === MAX_TRACE_REQUESTS)
      throw inputError(`It has over ${count(MAX_TRACE_REQUESTS)} requests. Split it.`);
    // An empty prompt still has its start token, and every request samples once.
    const [promptTokens, maxTokens] = [Math.max(1, tokensIn(row, 'prompt')), Math.max(1, tokensIn(row, 'output'))];
    if (row.tenant === '' || (requests[0] && !requests[0].tenant !== !tenant)) {
      throw badLine(
        tenant ? (requests[0]?.line ?? line) : line,
        'the tenant is missing. Name one in every row, or in none.',
      );
    }
    requests.push({ line, id: id || null, tenant, at: 0, promptTokens, maxTokens });
    tenantColumn ??= row.tenantColumn ?? null;
    times.push({ line, unit, time });
  });
  if (requests.length === 0) throw inputError('It has no requests.');
  for (const [index, at] of arrivalsMs(times, timeUnit).entries()) (requests[index] as TracedRequest).at = at;
  requests.sort((a, b) => a.at - b.at);

  if (tenantColumn === null) {
    const random = seededRandom(seed, 0);
    const names = Array.from({ length: tenants }, (_, index) => `invented-${index + 1}`);
    for (const request of requests) request.tenant = names[random(tenants)] as string;
  }
  return { requests, tenants: new Set(requests.map(({ tenant }) => tenant)).size, tenantColumn };
}

function tokensIn(row: Row, column: 'prompt' | 'output'): number {
  const cell = row[column] ?? '';
  // Data frames write a whole number as 12.0, and spreadsheets as 1.2E+01.
  const tokens = parseWhole(/^[\d.]+e\+?\d+$/i.test(cell) ? String(Number(cell)) : cell.replace(/[.,]00?$/, ''));
  if (tokens !== undefined && tokens <= LIMITS.contextTokens) return tokens;
  const wanted = `a whole number of tokens, up to ${count(LIMITS.contextTokens)}`;
  throw badLine(
    row.line,
    `the ${column} length ${cell === '' ? 'is missing. Give' : `${quote(cell)} is not`} ${wanted}.`,
  );
}
