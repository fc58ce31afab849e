// How a prompt's pages get from prefill's pool to decode's. The schedulers call a KvConnector, and never ask which:
//
//   push.ts   decode names its pages, and prefill writes into them (SGLang with Mooncake)
//   pull.ts   prefill keeps its pages under a lease, and decode reads from them (vLLM with NIXL)

import type { Handoff, Message } from '../../protocol/messages';
import type { PageTable } from '../../protocol/page-table';
import type { PageRange } from '../../protocol/pages';
import type { Party, WorkerId } from '../../protocol/workers';
import type { HostTier } from '../host-tier';
import type { PagePool } from '../page-pool';
import type { TransferContext } from './kv-transfer';

export interface KvConnector {
  readonly sender: KvSender;
  readonly receiver: KvReceiver;
}

export interface WorkerContext extends TransferContext {
  readonly connector: KvConnector;
  readonly host: HostTier;
}

/** What a connector needs to know of a request. */
export interface KvRequest {
  readonly request: number;
  /** The worker that has the request's other half. */
  readonly peer: WorkerId;
  table: PageTable;
}

/** A worker, as its connector sees it. */
interface Endpoint<State> {
  readonly id: WorkerId;
  pool: PagePool;
  requests: ReadonlyMap<number, KvRequest>;
  /** Only the connector changes this. Its maps are by request. */
  connectorState: State;
}

export interface SenderState {
  /** Push: decode's pages, once it has named them. */
  handles: Map<number, PageTable>;
  /** Push: who is waiting to hear that the last write has landed. */
  draining: Map<number, Party>;
  /** Pull: finished prompts that decode has yet to read. */
  leases: Map<number, { readonly pages: readonly PageRange[]; readonly renewed: boolean }>;
}

export interface ReceiverState {
  /** Pull: where each finished prompt lies in prefill's pool. */
  offers: Map<number, { readonly source: PageTable; readonly handoff: Handoff }>;
}

export function createSenderState(): SenderState {
  return { handles: new Map(), draining: new Map(), leases: new Map() };
}

export function createReceiverState(): ReceiverState {
  return { offers: new Map() };
}

export type Sending = Endpoint<SenderState>;

/** Prefill's side. */
export interface KvSender {
  receive(worker: Sending, from: Party, message: Message, context: TransferContext): void;
  /** Whether prefill may begin to compute the prompt. */
  isReady(worker: Sending, request: number): boolean;
  /** The prompt's positions from `from` up to `to` are now in prefill's pages. */
  send?(worker: Sending, entry: KvRequest, from: number, to: number, context: TransferContext): void;
  /** The whole prompt is computed, and all that was sent has landed. Tells decode so. */
  finish(worker: Sending, entry: KvRequest, handoff: Handoff, context: TransferContext): void;
  /** The request has ended on prefill. Frees its pages, or keeps them for a copy that still needs them. */
  release(worker: Sending, entry: KvRequest, context: TransferContext): void;
  /** A copy that this worker posted has landed or failed, and its request has already ended. */
  afterLateCopy?(worker: Sending, request: number, context: TransferContext): void;
  /** The timer of one of its leases has ended. */
  expireLease?(worker: Sending, request: number, context: TransferContext): void;
}

export type Receiving = Endpoint<ReceiverState>;

/** What decode learns of a transfer: that the prompt is in its pages, or that no write to an ended request is left. */
export type TransferNews = { kind: 'complete'; handoff: Handoff } | { kind: 'drained' };

/** Decode's side. */
export interface KvReceiver {
  receive(worker: Receiving, from: Party, message: Message, context: TransferContext): TransferNews | undefined;
  /** Whether decode may give the request pages. */
  isReady(worker: Receiving, request: number): boolean;
  /** The request has pages for its prompt. Gets them filled. */
  start(worker: Receiving, entry: KvRequest, context: TransferContext): void;
  /** A batch that this worker posted has landed. */
  afterLanding?(worker: Receiving, request: number, context: TransferContext): TransferNews | undefined;
  /** Decode is holding an ended request's pages. The news that they have drained comes now, later or never. */
  drain(entry: Omit<KvRequest, 'table'>, context: TransferContext): TransferNews | undefined;
  /** The request has ended on decode. */
  release?(worker: Receiving, entry: KvRequest, context: TransferContext): void;
}
