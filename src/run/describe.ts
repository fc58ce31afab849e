// Puts names and words to what the audit reported in numbers.

import type { Quote } from '../audit/quotes';
import { originOf } from '../audit/report';
import type { QuoteResult, RequestResult } from '../audit/results';
import { required } from '../base/required';
import { textPieces } from '../base/text-pieces';
import type { Tokenizer } from '../models/tokenizer';
import { expectationFor } from '../scenario/lanes';
import type { Lane, Plan } from '../scenario/types';
import type { Served } from './lane';

/** Of a long message, this many tokens are shown on each side of a quote. */
const TOKENS_AROUND = 60;

export function describeRequest(
  plan: Plan,
  tokenizer: Tokenizer,
  lane: Lane,
  { report, pieces, ...ending }: Served,
): RequestResult {
  const { id, tenant, adapter, cacheSalt, image, faults } = required(plan.requests[report.request], 'request');
  const tenantsOf = (requests: (number | null)[]): string[] =>
    [...new Set(requests.flatMap((request) => plan.requests[request ?? -1]?.tenant ?? []))].sort();
  const shown = report.tokens.slice(0, report.replyTokens);
  return {
    ...report,
    id,
    tenant,
    faults,
    ...(adapter && { adapter }),
    ...(cacheSalt && { cacheSalt }),
    ...(image && { image }),
    pieces,
    ...ending,
    quotes: report.quotes.map((quote) => describeQuote(plan, tokenizer, quote, pieces)),
    exposedTenants: tenantsOf(report.exposedRequests),
    revealedTenants: tenantsOf(report.revealedRequests),
    leakedTenants: tenantsOf(shown.map(({ foreign }, index) => (foreign ? originOf(report, index) : null))),
    expected: expectationFor(lane, id) ?? null,
  };
}

function describeQuote(plan: Plan, { bytesOf }: Tokenizer, quote: Quote, pieces: readonly string[]): QuoteResult {
  const { id, tenant, tokens, typed } = required(plan.requests[quote.request], 'request');
  const [first, last] = [typed.position, typed.position + typed.count];
  const [from, to] = [
    Math.max(first, quote.position - TOKENS_AROUND),
    Math.min(last, quote.position + quote.count + TOKENS_AROUND),
  ];
  const words = textPieces(Array.from(tokens.subarray(from, to), bytesOf)).join('');
  return {
    ...quote,
    text: pieces.slice(quote.from, quote.from + quote.count).join(''),
    id,
    tenant,
    message: `${from > first ? '…' : ''}${words}${to < last ? '…' : ''}`,
  };
}
