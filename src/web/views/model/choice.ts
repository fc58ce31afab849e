import { tenantColour } from '../../stage/playback/tenants';
import type { ChatRun } from '../../worker/trained/chat';

/** A token of one reply. */
export interface Chosen {
  lane: number;
  request: number;
  token: number;
}

/** In the first lane's last reply: the end of its first quote, or else its last token. */
export function firstChoice({ lanes, requests }: ChatRun): Chosen | null {
  const request = requests.length - 1;
  const { pieces = [], quotes: [quote] = [] } = lanes[0]?.[request] ?? {};
  if (pieces.length === 0) return null;
  return { lane: 0, request, token: (quote ? quote.from + quote.count : pieces.length) - 1 };
}

export function tenantsOf({ requests }: ChatRun): { tenants: string[] } {
  return { tenants: requests.map(({ tenant }) => tenant) };
}

export function tintFor(run: ChatRun, request: number | null | undefined): Record<string, string> {
  const tenant = run.requests[request ?? -1]?.tenant;
  return tenant === undefined ? {} : { '--tenant': tenantColour(tenantsOf(run), tenant) };
}
