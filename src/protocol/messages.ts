import type { PageRange } from './pages';
import type { Party, Role, WorkerId } from './workers';

/** All that the engine knows of a request. It never sees the text or the tenant. */
export interface RequestSpec {
  request: number;
  promptTokens: number;
  maxTokens: number;
}

/** What the router is told of a request, to choose its workers. */
export interface Placement extends CacheKeys {
  /** The index of the worker that it must go to. */
  pins?: Partial<Record<Role, number>>;
}

export interface CacheKeys {
  /** One for each whole page of the prompt. */
  keys?: readonly number[];
  /** The host tier's, where those are not the same. */
  hostKeys?: readonly number[];
}

/** All that passes from one token of a reply to the next. The engine hands it on, and never looks inside. */
export interface LastToken {
  readonly token: number;
  /** The model's own note of where it is. */
  readonly cursor: number;
  /** With the canary on, decode's hash of all before this token. Prefill never sends one. */
  readonly hash?: number;
}

export type Check = 'lengthCheck' | 'checksum' | 'canary' | 'pageTags';

export type RequestError =
  | { code: 'over-context'; tokens: number; limitTokens: number }
  | { code: 'over-limit'; tokens: number; limitTokens: number }
  /** Any other rejection that only prefill makes. */
  | { code: 'prefill-only' }
  | { code: 'caught'; by: Check }
  | { code: 'transfer-failed' }
  /** Prefill's policy turned away a request that had no error of its own. */
  | { code: 'declined' }
  | { code: 'cancelled' };

/** What prefill tells decode of a finished prompt. */
export interface Handoff {
  /** The reply's first token, carried over to decode, and whether it ended the reply. */
  carry: LastToken;
  stopped: boolean;
  /** Prefill's length. Decode compares it with its own only if its policy does. */
  tokens: number;
  /** Defences add these. */
  checksum?: number;
  cachedTokens?: number;
}

export type Message =
  /** `peer` is the worker that got the request's other half. */
  | ({ kind: 'request'; peer: WorkerId } & CacheKeys & RequestSpec)
  /** Where to put the prompt's pages. No token count travels with the handles. */
  | { kind: 'handles'; request: number; pages: PageRange[] }
  /** Prefill's report that it has pushed the pages. */
  | ({ kind: 'transfer-done'; request: number } & Handoff)
  /** For a pull: where the prompt lies in prefill's pool, for as long as the lease lasts. */
  | ({ kind: 'offer'; request: number; pages: PageRange[] } & Handoff)
  /** Decode still wants the leased pages, or is done with them. */
  | { kind: 'heartbeat' | 'end-lease'; request: number }
  /** Decode asks prefill to stop writing for a request, and prefill confirms that the last write has landed. */
  | { kind: 'drain' | 'drained'; request: number }
  /** Only a patient proxy listens for this. */
  | { kind: 'first-token'; request: number }
  | { kind: 'finished'; request: number }
  | { kind: 'error'; request: number; error: RequestError }
  | { kind: 'abort'; request: number };

export const MESSAGE_KINDS = [
  'request',
  'handles',
  'transfer-done',
  'offer',
  'heartbeat',
  'end-lease',
  'drain',
  'drained',
  'first-token',
  'finished',
  'error',
  'abort',
] as const satisfies Message['kind'][];

export interface Envelope {
  from: Party;
  to: Party;
  message: Message;
}

export function statusOf(error: RequestError | null): number {
  if (error === null) return 200;
  if (error.code === 'caught' || error.code === 'transfer-failed' || error.code === 'declined') return 500;
  // 499 is the proxies' convention for a client that left.
  return error.code === 'cancelled' ? 499 : 400;
}
