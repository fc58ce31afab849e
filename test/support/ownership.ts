import { holdersOf, isCached } from '../../src/audit/pages';
import { workersIn } from '../../src/engine/engine';
import { fromRanges } from '../../src/protocol/pages';

/**
 * Pages that are not in exactly one place: with their allocator, in the cache, or with one request.
 * The cache must also agree with the audit on which pages it has, and on how many requests use each.
 */
export const misplacedPages = ({ engine, ledger }) =>
  workersIn(engine).flatMap(({ id, poolPages, pool: { allocator, cache } }) => {
    const claims = Array.from({ length: poolPages }, (_, page) => {
      const users = holdersOf(ledger, id, page).length;
      const entry = cache.entries.get(page);
      if (!isCached(ledger, id, page)) return entry ? Number.NaN : users;
      return entry?.refCount === users && cache.evictable.has(page) === (users === 0) ? 1 : Number.NaN;
    });
    for (const page of fromRanges([...allocator.free, ...allocator.released])) claims[page]++;
    return claims.flatMap((count, page) => (count === 1 ? [] : [`${id} ${page}`]));
  });

export const heldPages = (ledger) => [...ledger.pools.values()].flatMap(({ holders }) => holders.runs());
