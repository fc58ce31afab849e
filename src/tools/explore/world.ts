// One state of the search, and the interner that makes equal parts of states the same object.

import type { Ledger } from '../../audit/ledger';
import { required } from '../../base/required';
import { type Engine, findWorker, type Worker } from '../../engine/engine';
import type { MessageQueue } from '../../engine/message-queues';
import type { SymbolicStore } from '../../kv/host/store';
import type { Message } from '../../protocol/messages';
import type { Pair, Party } from '../../protocol/workers';
import {
  COMMON,
  type CommonState,
  LEDGER,
  list,
  lookUp,
  MESSAGE_QUEUE,
  type PartyState,
  record,
  shapeOfParty,
} from './shapes';

/** What the events so far add up to. */
export interface Evidence {
  readonly ledger: Ledger;
  /** For each request that has arrived, how many answers it has had. */
  readonly answers: number[];
  /** Where each went, in the order of arrival. */
  readonly placed: Pair[];
  /** Of the requests whose clients are waiting: those of which a worker saw only part, and those that lost pages on the way. */
  readonly partial: Map<number, true>;
  readonly lostPages: Map<number, true>;
}

export const EVIDENCE = record<Evidence>({
  ledger: LEDGER,
  answers: list('immutable'),
  placed: list('immutable'),
  partial: lookUp('immutable'),
  lostPages: lookUp('immutable'),
});

/** The real engine, its symbolic pools, and the audit's account of them. Never changed. */
export interface World {
  readonly engine: Engine;
  /** The same objects as in the engine, as one part. */
  readonly common: CommonState;
  readonly store: SymbolicStore;
  readonly evidence: Evidence;
}

export function stateOf(engine: Engine, party: Party): PartyState {
  return party === 'router' ? engine.router : findWorker(engine, party);
}

/** The engine after a step of one party. No other party can have changed, so those are shared. */
export function engineWith(
  engine: Engine,
  party: PartyState,
  common: CommonState,
  messageQueues: MessageQueue[],
): Engine {
  const swap = <Each extends Worker>(workers: Each[], worker: Each): Each[] => workers.with(worker.index, worker);
  return {
    ...engine,
    ...common,
    router: party.role === 'router' ? party : engine.router,
    prefills: party.role === 'prefill' ? swap(engine.prefills, party) : engine.prefills,
    decodes: party.role === 'decode' ? swap(engine.decodes, party) : engine.decodes,
    messageQueues,
  };
}

export function commonOf({ kvTransfers, host, faults }: CommonState): CommonState {
  return { kvTransfers, host, faults };
}

/** Keeps one copy of each distinct part of a world. It is exact: no hashing, so no collisions. */
export class Interner {
  private readonly byKey = new Map<string, object>();
  private readonly numbers = new Map<object, number>();

  /** Two worlds made of interned parts have the same key only if they are equal. */
  keyOfWorld({ engine: { router, prefills, decodes, messageQueues }, common, store, evidence }: World): string {
    return this.keyOf([router, messageQueues, common, store, evidence, ...prefills, ...decodes]);
  }

  /** Two characters a part. */
  keyOf(parts: readonly object[]): string {
    const halves: number[] = [];
    for (const part of parts) {
      const number = required(this.numbers.get(part), 'interned part');
      halves.push(number & 0xffff, number >>> 16);
    }
    return String.fromCharCode(...halves);
  }

  party(state: PartyState): PartyState {
    return this.intern('party', state, shapeOfParty(state).key(state));
  }

  common(state: CommonState): CommonState {
    return this.intern('common', state, COMMON.key(state));
  }

  message(message: Message): Message {
    return this.numbers.has(message) ? message : this.intern('message', message, message);
  }

  /** A queue's `requests` follow from its messages, which are interned already. */
  messageQueues(queues: MessageQueue[]): MessageQueue[] {
    let key = '';
    for (const { from, to, messages } of queues satisfies QueueFields[])
      key += `${from}>${to} ${messages.length} ${this.keyOf(messages)}`;
    return this.intern('queues', queues, key);
  }

  store(store: SymbolicStore): SymbolicStore {
    const written = [...store.pools].flatMap(([pool, planes]) =>
      [...planes].flatMap(([name, { blocks }]) =>
        blocks.flatMap((block, index) => {
          if (!this.numbers.has(block) && block.some(Boolean))
            blocks[index] = this.intern('block', block, block.join());
          const number = this.numbers.get(blocks[index] as Int32Array);
          return number === undefined ? [] : [`${pool} ${name} ${index} ${number}`];
        }),
      ),
    );
    return this.intern('store', store, written.sort());
  }

  evidence(evidence: Evidence): Evidence {
    return this.intern('evidence', evidence, EVIDENCE.key(evidence));
  }

  private intern<Part extends object>(kind: string, part: Part, key: unknown): Part {
    const text = kind + (typeof key === 'string' ? key : JSON.stringify(key));
    const known = this.byKey.get(text);
    if (known) return known as Part;
    this.byKey.set(text, part);
    this.numbers.set(part, this.numbers.size);
    return part;
  }
}

/** The fields that `messageQueues` accounts for, and no others. */
type QueueFields = {
  [Field in keyof MessageQueue]: Field extends 'from' | 'to' | 'messages' | 'requests' ? unknown : never;
};

export const copyQueues = (queues: readonly MessageQueue[]): MessageQueue[] => queues.map(MESSAGE_QUEUE.copy);
