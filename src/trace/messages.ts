import type { PageRange, Side } from './pages';

export type Party = 'router' | Side;

/** All that the engine knows of a request. It never sees the text or the tenant. */
export interface RequestSpec {
  request: number;
  promptTokens: number;
  maxTokens: number;
}

export type RequestError =
  | { code: 'over-context'; tokens: number; limitTokens: number }
  | { code: 'over-limit'; tokens: number; limitTokens: number }
  | { code: 'cancelled' };

export type Message =
  | ({ kind: 'request' } & RequestSpec)
  /** Where to put the prompt's pages. No token count travels with the handles. */
  | { kind: 'handles'; request: number; pages: PageRange[] }
  /** Prefill's report of success. `stopped`: the first token already ended the reply. */
  | { kind: 'transfer-done'; request: number; stopped: boolean }
  | { kind: 'finished'; request: number }
  | { kind: 'error'; request: number; error: RequestError }
  | { kind: 'abort'; request: number };

export interface Envelope {
  from: Party;
  to: Party;
  message: Message;
}

export function statusOf(error: RequestError | null): number {
  if (error === null) return 200;
  // 499 is the proxies' convention for a client that left.
  return error.code === 'cancelled' ? 499 : 400;
}

export function describeError(error: RequestError): string {
  const count = (tokens: number): string => tokens.toLocaleString('en-US');
  switch (error.code) {
    case 'over-context':
      return `Prompt and output need ${count(error.tokens)} tokens; the context holds ${count(error.limitTokens)}.`;
    case 'over-limit':
      return `Input is ${count(error.tokens)} tokens; this server accepts fewer than ${count(error.limitTokens)}.`;
    case 'cancelled':
      return 'The client left before the reply was complete.';
  }
}
