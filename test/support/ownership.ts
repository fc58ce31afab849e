import { holdersOf } from '../../src/audit/pages';
import { workersIn } from '../../src/engine/engine';
import { fromRanges } from '../../src/protocol/pages';

/** Pages that are not in exactly one place: with their allocator, or with one request. */
export const misplacedPages = ({ engine, ledger }) =>
  workersIn(engine).flatMap(({ id, poolPages, allocator }) => {
    const claims = Array.from({ length: poolPages }, (_, page) => holdersOf(ledger, id, page).length);
    for (const page of fromRanges([...allocator.free, ...allocator.released])) claims[page]++;
    return claims.flatMap((count, page) => (count === 1 ? [] : [`${id} ${page}`]));
  });

export const heldPages = (ledger) => [...ledger.pools.values()].flatMap(({ holders }) => holders.runs());
