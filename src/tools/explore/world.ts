import { copyLedger, createLedger, type Ledger } from '../../audit/ledger';
import { createEngine, type Engine } from '../../engine/engine';
import { SymbolicPools } from '../../kv/symbolic';
import type { EngineConfig } from '../../protocol/config';
import { SIDES } from '../../protocol/pages';

/** One state of the search: the real engine, its symbolic pools, and the audit's account of them. */
export interface World {
  engine: Engine;
  pools: SymbolicPools;
  ledger: Ledger;
  /** For each request that has arrived, how many answers it has had. */
  answers: number[];
}

export function createWorld(config: EngineConfig): World {
  return { engine: createEngine(config), pools: new SymbolicPools(config), ledger: createLedger(config), answers: [] };
}

export function forkWorld({ engine, pools, ledger, answers }: World): World {
  return { engine: forkEngine(engine), pools: pools.fork(), ledger: copyLedger(ledger), answers: answers.slice() };
}

/** Copies what the engine changes in place. What it declares readonly is shared. */
function forkEngine({ config, router, prefill, decode, links, faults }: Engine): Engine {
  const each = <T>(entries: T[]): T[] => entries.map((entry) => ({ ...entry }));
  const allocatorOf = ({ allocator }: Engine['prefill' | 'decode']) => ({
    free: allocator.free.slice(),
    released: allocator.released.slice(),
  });
  return {
    config,
    router: { ...router },
    prefill: {
      ...prefill,
      allocator: allocatorOf(prefill),
      requests: each(prefill.requests),
      wire: prefill.wire.slice(),
    },
    decode: {
      ...decode,
      allocator: allocatorOf(decode),
      preallocation: each(decode.preallocation),
      admitted: each(decode.admitted),
    },
    links: links.map(({ from, to, queue }) => ({ from, to, queue: queue.slice() })),
    faults,
  };
}

/** Names states, so that two with the same future get the same name. It is exact: no hashing, so no collisions. */
export class StateNames {
  private readonly numbers = new Map<string, number>();
  private readonly known = new WeakMap<object, number>();

  nameOf({ engine, pools, ledger, answers }: World): string {
    const { router, prefill, decode, links, faults } = engine;
    const parts = [
      this.number(JSON.stringify([router, answers, faults])),
      this.number(JSON.stringify([prefill.requests, prefill.draining, prefill.holds])),
      // Batches of different requests are not ordered against each other.
      this.list(prefill.wire.toSorted((a, b) => a.request - b.request)),
      this.number(JSON.stringify([decode.preallocation, decode.admitted, decode.holds])),
      ...links.map((link) => this.list(link.queue)),
    ];
    for (const side of SIDES) {
      const { free, released } = engine[side].allocator;
      // Released pages are sorted before any is used, so their order says nothing.
      parts.push(this.number(`${free}/${released.toSorted((a, b) => a - b)}/${pools.tags[side]}`));
      parts.push(this.list(pools.pages[side]), this.list(ledger[side].contents), this.list(ledger[side].holders));
    }
    return parts.join();
  }

  /** For items that never change, each of which need be spelled out only once. */
  private list(items: readonly (object | null)[]): number {
    let text = '';
    for (const item of items) {
      let number = item ? this.known.get(item) : -1;
      if (item && number === undefined) {
        number = this.number(JSON.stringify(item));
        this.known.set(item, number);
      }
      text += `${number},`;
    }
    return this.number(text);
  }

  private number(text: string): number {
    const known = this.numbers.get(text);
    if (known !== undefined) return known;
    this.numbers.set(text, this.numbers.size);
    return this.numbers.size - 1;
  }
}
