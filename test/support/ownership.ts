import { expect } from 'vitest';
import { holdersOf, isCached } from '../../src/audit/pages';
import { workersIn } from '../../src/engine/engine';
import { hostPages, legOf } from '../../src/protocol/fleet';
import { fromRanges } from '../../src/protocol/pages';
import { run } from './scenarios';

/**
 * Pages that are not in exactly one place: with their allocator, in the cache, on their way to the host tier, or with one request.
 * The cache must also agree with the audit on which pages it has, and on how many requests use each.
 */
export function misplacedPages({ engine, ledger }) {
  const stores = [...engine.kvTransfers.values()].flat().filter((transfer) => legOf(transfer) === 'store');
  const onWorkers = workersIn(engine).flatMap(({ id, poolPages, pool: { allocator, cache } }) => {
    const stored = stores.flatMap(({ from, source }) => (from === id ? fromRanges(source.slice()) : []));
    return misplacedIn(id, poolPages, allocator, (page) => {
      const users = holdersOf(ledger, id, page).length;
      const entry = cache.entries.get(page);
      if (!isCached(ledger, id, page)) return entry ? Number.NaN : users;
      if (stored.includes(page)) return entry ? Number.NaN : 1 + users;
      return entry?.refCount === users && cache.evictable.has(page) === (users === 0) ? 1 : Number.NaN;
    });
  });
  const { allocator, cache } = engine.host;
  const onHost = misplacedIn('host', hostPages(engine.config), allocator, (page) =>
    cache.entries.has(page) === isCached(ledger, 'host', page) ? Number(cache.entries.has(page)) : Number.NaN,
  );
  return [...onWorkers, ...onHost];
}

function misplacedIn(pool, pages, { free, released }, claimsOn) {
  const claims = Array.from({ length: pages }, (_, page) => claimsOn(page));
  for (const page of fromRanges([...free, ...released])) claims[page]++;
  return claims.flatMap((count, page) => (count === 1 ? [] : [`${pool} ${page}`]));
}

export const heldPages = (ledger) => [...ledger.pools.values()].flatMap(({ holders }) => holders.runs());

/** Runs one lane, and checks after every step that the pages add up. At the end, none is held or locked. */
export async function runCounted(scenario, backend, seen = new Set()) {
  let last: unknown;
  const { lanes } = await run(scenario, backend, () => ({
    onStep({ events }, state) {
      last = state;
      for (const event of events) seen.add(event.kind).add('target' in event && `${legOf(event)} ${event.kind}`);
      if (heldPages(state.ledger).some(({ value }) => value.length > 1)) seen.add('shared');
      const misplaced = misplacedPages(state);
      if (misplaced.length > 0) throw new Error(`Misplaced: ${misplaced}`);
    },
  }));
  const { cache, unwritten } = last.engine.host;
  expect([heldPages(last.ledger), cache.evictable.size, unwritten.size]).toEqual([[], cache.entries.size, 0]);
  return lanes[0].requests;
}
