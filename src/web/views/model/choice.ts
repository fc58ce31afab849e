import { greatest, range } from 'd3';
import { tenantColour } from '../../stage/playback/tenants';
import type { ChatRun } from '../../worker/trained/chat';

/** A token of one reply. */
export interface Chosen {
  lane: number;
  request: number;
  token: number;
}

/** In the first lane's last reply: the longest token of a quote, or else its last token. */
export function firstChoice({ lanes, requests }: ChatRun): Chosen | null {
  const request = requests.length - 1;
  const { pieces = [], quotes = [] } = lanes[0]?.[request] ?? {};
  if (pieces.length === 0) return null;
  const quoted = quotes.flatMap(({ from, count }) => range(from, from + count));
  return { lane: 0, request, token: greatest(quoted, (index) => pieces[index]?.length) ?? pieces.length - 1 };
}

export function tenantsOf({ requests }: ChatRun): { tenants: string[] } {
  return { tenants: requests.map(({ tenant }) => tenant) };
}

export function tintFor(run: ChatRun, request: number | null | undefined): Record<string, string> {
  const tenant = run.requests[request ?? -1]?.tenant;
  return tenant === undefined ? {} : { '--tenant': tenantColour(tenantsOf(run), tenant) };
}
