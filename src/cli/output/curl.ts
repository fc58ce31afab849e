import { printable } from '../../base/printable';
import { textPieces } from '../../base/text-pieces';
import type { Tokenizer } from '../../models/tokenizer';
import { ROLES } from '../../protocol/workers';
import type { PlannedRequest } from '../../scenario/types';
import { workerHeader } from '../../tools/serve/pins';
import { shellQuoted } from '../terminal';

const FILLER_WORD = ' the';
const APIS = {
  completion: { path: 'completions', opening: '{"prompt":"', body: (prompt: string) => ({ prompt }) },
  chat: {
    path: 'chat/completions',
    opening: '{"messages":[{"role":"user","content":"',
    body: (content: string) => ({ messages: [{ role: 'user', content }] }),
  },
};

/** A POSIX shell line that sends this request. The shell makes the filler, so a million tokens fit on one line. */
export function curlLine(request: PlannedRequest, { bytesOf, chat }: Tokenizer, address: string): string {
  const { tenant, tokens, typed, filler, maxTokens, stop } = request;
  const api = chat ? APIS.chat : APIS.completion;
  const text = textPieces(
    Array.from(tokens.subarray(filler.position + filler.count, typed.position + typed.count), bytesOf),
  ).join('');
  const body = printable(
    JSON.stringify({ ...api.body(text), max_tokens: maxTokens, ...(stop.length > 0 && { stop }) }),
  );
  const pins = ROLES.flatMap((role) => {
    const pin = request[`${role}Worker`];
    return pin === undefined ? [] : [`${workerHeader(role)}: ${pin}`];
  });
  const headers = [`Authorization: Bearer ${printable(tenant)}`, ...pins].map((header) => `-H ${shellQuoted(header)}`);
  const curl = `curl -sS ${address}/v1/${api.path} ${headers.join(' ')} -d`;
  if (filler.count === 0) return `${curl} ${shellQuoted(body)}`;
  const words = `awk 'BEGIN { while (n++ < ${filler.count}) printf "${FILLER_WORD}" }'`;
  return `{ printf '${api.opening}'; ${words}; printf %s ${shellQuoted(body.slice(api.opening.length))}; } | ${curl} @-`;
}
