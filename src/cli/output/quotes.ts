import type { RequestResult } from '../../audit/results';
import { printable } from '../../base/printable';
import { type Marked, markedReply, quotedRequests } from '../../text/quotes';

const MAX_QUOTED_REQUESTS = 6;

/** A reply with its quotes between «», then what each quoted tenant had sent. */
export function replyLines(
  request: RequestResult,
  mostCharacters: number,
  paint = (text: string): string => text,
): string[] {
  const inQuotes = (parts: Marked, most: number): string => {
    let room = most;
    const shown = parts.map(({ text, quote }) => {
      const characters = [...text];
      const kept = printable(characters.slice(0, Math.max(0, room)).join(''));
      room -= characters.length;
      return quote && kept ? paint(`«${kept}»`) : kept;
    });
    return `"${shown.join('')}"${room < 0 ? '…' : ''}`;
  };
  const sources = quotedRequests(request)
    .slice(0, MAX_QUOTED_REQUESTS)
    .map(({ id, tenant, message }) => {
      const where = id === tenant ? '' : `, in request ${printable(id)}`;
      return `${printable(tenant)} had sent${where}: ${inQuotes(message, Number.POSITIVE_INFINITY)}`;
    });
  return [inQuotes(markedReply(request), mostCharacters), ...sources];
}
