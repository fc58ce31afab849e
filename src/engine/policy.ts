// The five decisions in which the buggy engines and the fixed ones differ. The incident's is first.
// A decision sees only what the real worker would know, and changes nothing: the schedulers act on its answer.

import type { Defences, Rejection } from '../protocol/config';
import type { RequestError } from '../protocol/messages';

/** A request has two ways to be over, in two fields. */
export interface RequestStatus {
  /** SGLang's `finished_reason`: it is over now. */
  finishedReason: RequestError['code'] | null;
  /** SGLang's `to_finish`: it was rejected, its prompt is now a one-token placeholder, and something should end it soon. */
  pendingRejection: RequestError['code'] | null;
  promptTokens: number;
}

/**
 * THE BUG. A rejected request is not finished yet, so it passes for a live one. Prefill then computes and sends
 * the placeholder's one page, and decode attends over all the stale pages that it reserved for the whole prompt.
 */
function faultyCheck(request: RequestStatus): boolean {
  return request.finishedReason === null;
}

/** THE FIX. */
function fixedCheck(request: RequestStatus): boolean {
  return request.finishedReason === null && request.pendingRejection === null;
}

export interface Policy {
  /** At the admission queue, which SGLang calls the bootstrap queue: may the request go on? */
  shouldAdmit(request: RequestStatus): boolean;
  /** After prefill's forward pass: may its pages be sent? */
  shouldSend(request: RequestStatus): boolean;
  /** When decode hears that the transfer is complete: may the reply start? */
  shouldDecode(transfer: TransferReport): boolean;
  /** When a request ends on decode, and at each later event until the answer is yes: may its pages be freed? */
  shouldRelease(ending: Ending): boolean;
  /** For each whole page of a prompt: what must be equal for two requests to share it? Any JSON, which is hashed. */
  cacheKey(page: PromptPage): unknown;
}

export const DECISIONS = ['shouldAdmit', 'shouldSend', 'shouldDecode', 'shouldRelease', 'cacheKey'] as const;
export type Decision = (typeof DECISIONS)[number];

/** The decisions that a lane's `policy` makes in place of its engine's. */
export type OwnPolicy = Partial<Policy>;

/** What decode expected, beside what prefill says that it sent. */
interface TransferReport {
  promptTokens: number;
  reportedTokens: number;
  pagesReserved: number;
  pagesReported: number;
}

export interface Ending {
  /** `drained`: the last write has landed. `send-failed`: a write was reported as failed, and may land all the same. */
  event: 'finished' | 'aborted' | 'drained' | 'send-failed' | 'timer';
  /** Whether decode had heard, by the time that the request ended, that all its pages had landed. */
  transferComplete: boolean;
}

interface PromptPage {
  /** The key of the page before it. */
  parentKey: number | null;
  tokens: ArrayLike<number>;
  tenant: string;
  adapter: string | null;
}

/** The policy of a worker that runs this engine, with these defences. */
export function builtInPolicy(rejection: Rejection, defences: Defences): Policy {
  return {
    // `placeholder` is SGLang before v0.5.20, `after-forward` is v0.5.20, and `at-admission` is v0.5.21.
    shouldAdmit: rejection === 'at-admission' ? fixedCheck : faultyCheck,
    shouldSend: rejection === 'placeholder' ? faultyCheck : fixedCheck,

    // With no length check, "success" is taken on trust.
    shouldDecode: ({ promptTokens, reportedTokens }) => !defences.lengthCheck || reportedTokens === promptTokens,

    shouldRelease({ event, transferComplete }) {
      // With no deferred release, a write that is still on its way lands in the next owner's page.
      if (transferComplete || !defences.deferredRelease) return true;
      if (event === 'send-failed') return !defences.strictDrain;
      return event === 'drained' || event === 'timer';
    },

    // The salt and the adapter go into the first key, and the chain carries them on. With no salt, all tenants share one cache.
    cacheKey({ parentKey, tokens, tenant, adapter }) {
      const salt = defences.cacheSalt ? tenant : null;
      return [parentKey ?? (adapter === null ? salt : { salt, adapter }), tokens];
    },
  };
}
