import { count } from '../base/format';
import type { Check, RequestError } from '../protocol/messages';

export const CHECK_NAMES: Record<Check, string> = {
  lengthCheck: 'length check',
  checksum: 'checksum',
  canary: 'KV canary',
  pageTags: 'page tag check',
};

export function describeError(error: RequestError): string {
  switch (error.code) {
    case 'over-context':
      return `Prompt and output need ${count(error.tokens)} tokens; the context holds ${count(error.limitTokens)}.`;
    case 'over-limit':
      return `Input is ${count(error.tokens)} tokens; this server accepts fewer than ${count(error.limitTokens)}.`;
    case 'prefill-only':
      return 'The prefill worker cannot serve this request.';
    case 'caught':
      return `The ${CHECK_NAMES[error.by]} failed, so the request was stopped.`;
    case 'transfer-failed':
      return 'The transfer of the prompt’s pages failed.';
    case 'declined':
      return 'The prefill worker turned the request away.';
    case 'cancelled':
      return 'The client left before the reply was complete.';
  }
}
