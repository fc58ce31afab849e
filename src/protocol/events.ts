import type { Check, Envelope, RequestError, RequestSpec } from './messages';
import type { PageRange } from './pages';
import type { Pair, PoolId, WorkerId } from './workers';

/** A position of a sequence, and its share of the attention behind one token. */
export interface Influence {
  position: number;
  weight: number;
}

/** One output token, and the position in the sequence whose slot it drew on most. */
export interface Sample {
  request: number;
  token: number;
  position: number;
  /** A trained model's token is a copy of no slot, but a blend of all. These weighed most, the strongest first. */
  drewOn?: readonly Influence[];
}

export type RouterEvent =
  | ({ kind: 'arrived'; pair: Pair } & RequestSpec)
  | { kind: 'answered'; request: number; status: number; error: RequestError | null };

/** What a worker does. In a trace each also names its `worker`. */
export type WorkerEvent =
  /** `pending`: the error was only noted, and the prompt swapped for the placeholder. */
  | { kind: 'refused'; request: number; error: RequestError; pending: boolean }
  /** `tokens` is the length that this worker believes in. Decode adds the longest reply that it has room for. */
  | { kind: 'admitted'; request: number; tokens: number; maxTokens?: number }
  | { kind: 'retired'; request: number; at: 'admission' | 'after-forward' }
  /** Allocated pages go on the end of the request's page table. */
  | { kind: 'allocated' | 'released' | 'cleared'; request: number; pages: readonly PageRange[] }
  /** Kept back from the allocator, as a write may still be on its way. */
  | { kind: 'held'; request: number; pages: readonly PageRange[] }
  | { kind: 'expired'; request: number }
  /** Kept for the worker `to`, which is to pull them. */
  | { kind: 'leased'; request: number; pages: readonly PageRange[]; to: WorkerId }
  | { kind: 'lease-renewed' | 'lease-expired'; request: number }
  /**
   * The prefix cache. A request's pages are `cached` under their keys, and `reused` at the front of another's table (none, on a miss).
   * Each that lets go leaves them `kept`, until they are `evicted` for the request named.
   */
  | { kind: 'cached' | 'reused' | 'kept' | 'evicted'; request: number; pages: readonly PageRange[] }
  /** The host tier takes pages of its own for a store, and gives them up. Prefill counts `loaded` pages of its own as hits. */
  | { kind: 'host-cached' | 'host-evicted' | 'loaded'; request: number; pages: readonly PageRange[] }
  /** Work for a request that has ended now waits its turn on the GPU. */
  | { kind: 'queued'; request: number; work: 'step' | 'zeroing' }
  /** A queued step has written one more position for a request that had ended. Its token goes to nobody. */
  | { kind: 'overran'; request: number; position: number; pages: readonly PageRange[] }
  | { kind: 'misfreed'; request: number; how: 'early' | 'twice' }
  | { kind: 'truncated'; request: number; tokens: number }
  /** `last`: the prompt is complete, so its last position attends over all of it. */
  | { kind: 'prefilled'; request: number; position: number; count: number; last: boolean; placeholder?: true }
  /** `pulled`: the worker that posted the copy is the one that gets the pages. */
  | ({ kind: 'posted'; pulled: boolean } & Batch)
  | ({ kind: 'landed' | 'lost' } & Batch)
  /** `departed`: the write ahead of it is out of the way. `gave-up`: its copy was reported as failed, and is still on the wire. */
  | { kind: 'departed' | 'gave-up'; request: number }
  /** Decode has accepted the handoff, and the first token has gone to the client. */
  | { kind: 'started'; request: number }
  | { kind: 'alarm'; request: number; by: Check }
  /** One batch: each request writes `count` positions from its own, and attends over those and all before. */
  | { kind: 'decoded'; requests: number[]; positions: number[]; count: number }
  | { kind: 'sampled'; samples: Sample[] }
  /** The worker has forgotten the request. */
  | { kind: 'closed'; request: number };

/** Pages on their way from one pool to another: the source's k-th into the target's k-th. */
export interface Batch {
  request: number;
  from: PoolId;
  to: PoolId;
  source: PageRange[];
  target: PageRange[];
}

export type TraceEvent =
  | RouterEvent
  | (WorkerEvent & { worker: WorkerId })
  | ({ kind: 'sent' | 'delivered' | 'dropped' } & Envelope)
  /** Bytes of a pool that a defence read or wrote. */
  | { kind: 'spent'; bytes: number }
  /** A stop string matched, or the model ended its reply. Only the first `replyTokens` tokens reach the client. */
  | { kind: 'stopped'; request: number; replyTokens: number };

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
