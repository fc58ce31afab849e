import { required } from '../../base/required';
import type { Link } from '../../engine/links';
import type { SymbolicStore } from '../../kv/host/store';
import type { Message } from '../../protocol/messages';
import { sortPages } from '../../protocol/pages';
import type { Evidence, PartyState, World } from './world';

/**
 * Keeps one copy of each distinct part of a world, so that equal parts are the same object.
 * Two are equal if they have the same future. It is exact: no hashing, so no collisions.
 */
export class Parts {
  private readonly bySpelling = new Map<string, object>();
  private readonly numbers = new Map<object, number>();

  /** Two worlds made of kept parts have the same name only if they are equal. */
  nameOf({ engine, store, evidence }: World): string {
    const { router, prefills, decodes, links, wire, faults } = engine;
    return this.numbersOf([router, links, wire, faults, store, evidence, ...prefills, ...decodes]);
  }

  /** Two characters a part. */
  numbersOf(parts: readonly object[]): string {
    const halves: number[] = [];
    for (const part of parts) {
      const number = required(this.numbers.get(part), 'kept part');
      halves.push(number & 0xffff, number >>> 16);
    }
    return String.fromCharCode(...halves);
  }

  party<State extends PartyState>(state: State): State {
    if (!('id' in state)) {
      const sentKeys = Array.from(state.sentKeys, ([worker, keys]) => [worker, ...keys]).sort();
      return this.keep('router', state, [byRequest(state.open), byRequest(state.unstarted), state.turns, sentKeys]);
    }
    const { allocator, cache, requests, holds } = state;
    return this.keep('worker', state, {
      ...state,
      // Released pages are sorted before any is used, so their order says nothing.
      allocator: [allocator.free, sortPages(allocator.released)],
      cache: [byRequest(cache.entries), [...cache.idle]],
      requests: byRequest(requests),
      holds: byRequest(holds),
      draining: 'draining' in state && byRequest(state.draining),
      leases: 'leases' in state && byRequest(state.leases),
    });
  }

  table<Entry>(kind: 'wire' | 'faults', entries: Map<number, Entry>): Map<number, Entry> {
    return this.keep(kind, entries, byRequest(entries));
  }

  message(message: Message): Message {
    return this.numbers.has(message) ? message : this.keep('message', message, message);
  }

  links(links: Link[]): Link[] {
    let spelling = '';
    for (const { from, to, queue } of links) spelling += `${from}>${to} ${queue.length} ${this.numbersOf(queue)}`;
    return this.keep('links', links, spelling);
  }

  store(store: SymbolicStore): SymbolicStore {
    const written = [...store.pools].flatMap(([pool, planes]) =>
      [...planes].flatMap(([name, { blocks }]) =>
        blocks.flatMap((block, index) => {
          if (!this.numbers.has(block) && block.some(Boolean)) blocks[index] = this.keep('block', block, block.join());
          const number = this.numbers.get(blocks[index] as Int32Array);
          return number === undefined ? [] : [`${pool} ${name} ${index} ${number}`];
        }),
      ),
    );
    return this.keep('store', store, written.sort());
  }

  evidence(evidence: Evidence): Evidence {
    const pools = Array.from(evidence.ledger.pools.values(), ({ slots, holders, cached, tables }) => [
      slots.runs(),
      holders.runs(),
      cached.runs(),
      byRequest(tables),
    ]);
    return this.keep('evidence', evidence, [
      evidence.answers,
      evidence.placed,
      pools,
      byRequest(evidence.ledger.replies),
    ]);
  }

  /** `essence` is what tells it from others of its kind. */
  private keep<Part extends object>(kind: string, part: Part, essence: unknown): Part {
    const spelling = kind + (typeof essence === 'string' ? essence : JSON.stringify(essence));
    const known = this.bySpelling.get(spelling);
    if (known) return known as Part;
    this.bySpelling.set(spelling, part);
    this.numbers.set(part, this.numbers.size);
    return part;
  }
}

/** Entries are looked up by request or by page, so their order says nothing. */
function byRequest(entries: ReadonlyMap<number, unknown>): unknown[] {
  return [...entries].sort((a, b) => a[0] - b[0]);
}
