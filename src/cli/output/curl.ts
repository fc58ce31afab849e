import { textPieces } from '../../base/text-pieces';
import { tokenBytes } from '../../models/copy/tokenizer';
import type { PlannedRequest } from '../../scenario/types';
import { printable, shellQuoted } from '../terminal';

const FILLER_WORD = ' the';

/** A POSIX shell line that sends this request. The shell makes the filler, so a million tokens fit on one line. */
export function curlLine({ tenant, tokens, filler, maxTokens, stop }: PlannedRequest, address: string): string {
  const prompt = textPieces(Array.from(tokens.subarray(filler.position + filler.count), tokenBytes)).join('');
  const body = printable(JSON.stringify({ prompt, max_tokens: maxTokens, ...(stop.length > 0 && { stop }) }));
  const curl = `curl -sS ${address}/v1/completions -H ${shellQuoted(`Authorization: Bearer ${printable(tenant)}`)} -d`;
  if (filler.count === 0) return `${curl} ${shellQuoted(body)}`;
  const opening = '{"prompt":"';
  const words = `awk 'BEGIN { while (n++ < ${filler.count}) printf "${FILLER_WORD}" }'`;
  return `{ printf '${opening}'; ${words}; printf %s ${shellQuoted(body.slice(opening.length))}; } | ${curl} @-`;
}
