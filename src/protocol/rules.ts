// How a worker budgets its pages. `sglang` is what SGLang 0.5.18 was seen to do; `npm run conformance` compares the two.
// The bug is the same under both. These rules decide which stale pages it reads, and which lengths never get an answer.

import type { Deployment } from './config';
import { pagesFor } from './pages';

export interface Rules {
  /** Released pages are merged back, and sorted, once the free list has fewer than this. At the latest, when it runs out. */
  pagesSoughtForPrompt(tokens: number): number;
  pagesSoughtForStep(batchSize: number): number;
  /** The prefix cache is evicted until this many pages are available. */
  pagesEvictedFor(tokens: number): number;
  /** The cache is a radix tree. It evicts whole nodes, and a prompt's chunks are counted from the end of its hit. */
  radixCache: boolean;
  /** Prefill takes pages for each chunk as it comes to it, and not for the whole prompt at once. */
  allocatesByChunk: boolean;
  longestReply(promptTokens: number, decodePoolTokens: number): number;
  /** Available tokens that a prompt needs before it may begin. If the pool has fewer, it hangs, and so do all behind it. */
  roomToPrefill(promptTokens: number): number;
  roomToDecode(promptTokens: number, otherRequests: number): number;
  /** Until the fix at admission, decode too swaps a prompt that it rejects for the placeholder, and waits for that page. */
  decodeUsesPlaceholder: boolean;
  /** One prefill worker's writes to one decode worker land in the order posted, so a late write takes two of them. */
  writesInOrder: boolean;
}

export type RuleSettings = Pick<Deployment, 'rules' | 'contextTokens' | 'pageTokens' | 'reservedDecodeTokens'>;

/** SGLang's `--num-reserved-decode-tokens`. */
export const USUAL_RESERVED_TOKENS = 512;

const simple = ({ pageTokens }: RuleSettings): Rules => ({
  pagesSoughtForPrompt: () => 0,
  pagesSoughtForStep: () => 0,
  pagesEvictedFor: (tokens) => pagesFor(tokens, pageTokens),
  radixCache: false,
  allocatesByChunk: false,
  longestReply: (promptTokens, decodePoolTokens) => decodePoolTokens - promptTokens,
  roomToPrefill: (promptTokens) => promptTokens,
  roomToDecode: (promptTokens) => promptTokens,
  decodeUsesPlaceholder: false,
  writesInOrder: false,
});

function sglang({ contextTokens, pageTokens, reservedDecodeTokens = USUAL_RESERVED_TOKENS }: RuleSettings): Rules {
  return {
    // `alloc_extend` guesses high. Pages of one token have an allocator of their own, which counts exactly.
    pagesSoughtForPrompt: (tokens) => (pageTokens === 1 ? tokens : Math.floor(tokens / pageTokens) + 2),
    // `alloc_decode` looks at every step, even one in which no request needs a page.
    pagesSoughtForStep: (batchSize) => batchSize,
    // `alloc_paged_token_slots_extend` allows for one page more.
    pagesEvictedFor: (tokens) => pagesFor(tokens, pageTokens) + (pageTokens === 1 ? 0 : 1),
    radixCache: true,
    allocatesByChunk: true,
    // `init_req_max_new_tokens`. Where that comes to nothing, the client gets a 200 without even prefill's token.
    longestReply(promptTokens, decodePoolTokens) {
      const byLength = Math.min(contextTokens, decodePoolTokens) - promptTokens - 2;
      const byPages = decodePoolTokens - (pagesFor(promptTokens, pageTokens) + 1) * pageTokens - 1;
      return Math.max(0, Math.min(byLength, byPages));
    },
    // `add_one_req` wants the prompt, its one token and a page to come to less than what is available.
    roomToPrefill: (promptTokens) => promptTokens + 1 + pageTokens + 1,
    // `pop_preallocated` keeps the reserve for this request, and for each that it has already let in.
    roomToDecode: (promptTokens, otherRequests) => promptTokens + reservedDecodeTokens * (1 + otherRequests),
    decodeUsesPlaceholder: true,
    // From SGLang's write-up, and not observed. `add_transfer_request` gives each decode worker one queue.
    writesInOrder: true,
  };
}

export function rulesOf(settings: RuleSettings): Rules {
  return settings.rules === 'sglang' ? sglang(settings) : simple(settings);
}
