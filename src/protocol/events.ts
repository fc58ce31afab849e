import type { Check, Envelope, RequestError, RequestSpec } from './messages';
import type { PageRange, Side } from './pages';

interface OnSide {
  side: Side;
  request: number;
}

/** One output token, and the position in the sequence whose slot attention took it from. */
export interface Sample {
  request: number;
  token: number;
  position: number;
}

export type TraceEvent =
  | ({ kind: 'arrived' } & RequestSpec)
  | ({ kind: 'sent' | 'delivered' | 'dropped' } & Envelope)
  /** `pending`: the error was only noted, and the prompt swapped for the placeholder. */
  | ({ kind: 'refused'; error: RequestError; pending: boolean } & OnSide)
  /** `tokens` is the length that this side believes in. */
  | ({ kind: 'admitted'; tokens: number } & OnSide)
  | { kind: 'retired'; request: number; at: 'admission' | 'after-forward' }
  /** Allocated pages go on the end of the request's page table. */
  | ({ kind: 'allocated' | 'released' | 'cleared'; pages: PageRange[] } & OnSide)
  /** Kept back from the allocator, as a write may still be on its way. */
  | ({ kind: 'held'; pages: PageRange[] } & OnSide)
  | ({ kind: 'expired' } & OnSide)
  | { kind: 'misfreed'; request: number; how: 'early' | 'twice' }
  | ({ kind: 'truncated'; tokens: number } & OnSide)
  /** `last`: the prompt is complete, so its last position attends over all of it. */
  | { kind: 'prefilled'; request: number; position: number; count: number; last: boolean }
  | { kind: 'posted' | 'landed' | 'lost'; request: number; source: PageRange[]; target: PageRange[] }
  /** Decode has accepted the handoff, and the first token has gone to the client. */
  | { kind: 'started'; request: number }
  | { kind: 'alarm'; request: number; by: Check }
  /** Bytes of a pool that a defence read or wrote. */
  | { kind: 'spent'; bytes: number }
  /** One batch: each request writes `count` positions from its own, and attends over those and all before. */
  | { kind: 'decoded'; requests: number[]; positions: number[]; count: number }
  | { kind: 'sampled'; side: Side; samples: Sample[] }
  /** A stop string matched. Only the first `replyTokens` tokens reach the client. */
  | { kind: 'stopped'; request: number; replyTokens: number }
  /** The worker has forgotten the request. */
  | ({ kind: 'closed' } & OnSide)
  | { kind: 'answered'; request: number; status: number; error: RequestError | null };

export type EventOf<Kind extends TraceEvent['kind']> = TraceEvent & { kind: Kind };

/** All that one step of the engine caused. */
export interface TraceStep {
  atMs: number;
  events: TraceEvent[];
}

export function requestsOf(event: TraceEvent): readonly number[] {
  if ('request' in event) return [event.request];
  if ('message' in event) return [event.message.request];
  if (event.kind === 'spent') return [];
  return event.kind === 'decoded' ? event.requests : event.samples.map((sample) => sample.request);
}
