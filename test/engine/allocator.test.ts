import fc from 'fast-check';
import { expect, test } from 'vitest';
import { allocate, availablePages, createAllocator, release } from '../../src/engine/page-pool';
import { fromRanges, toRanges } from '../../src/protocol/pages';
import { SEED } from '../support/scenarios';

const take = (allocator, count) => fromRanges(allocate(allocator, count));

test('released pages wait until the free list is too short, then both are merged and sorted', () => {
  const allocator = createAllocator(4);
  expect(take(allocator, 2)).toEqual([0, 1]);
  release(allocator, toRanges([1, 0]));
  expect(take(allocator, 1)).toEqual([2]);
  expect(take(allocator, 2)).toEqual([0, 1]);
  expect(take(allocator, 1)).toEqual([3]);
  expect(() => take(allocator, 1)).toThrow('No room');
});

test('it gives the pages that two plain lists would, even when some are freed twice', { tags: ['slow'] }, () => {
  const moves = fc.array(fc.record({ take: fc.integer({ min: 1, max: 9 }), free: fc.nat(), keep: fc.boolean() }), {
    size: 'large',
  });
  const likeLists = fc.property(moves, (all) => {
    const [allocator, taken] = [createAllocator(24), []];
    let [free, released] = [fromRanges([[0, 24]]), []];
    for (const move of all) {
      expect(availablePages(allocator)).toBe(free.length + released.length);
      if (move.take <= availablePages(allocator)) {
        if (move.take > free.length) [free, released] = [[...free, ...released].sort((a, b) => a - b), []];
        taken.push(free.splice(0, move.take));
        expect(allocate(allocator, move.take)).toEqual(toRanges(taken.at(-1)));
      }
      if (move.free % 3 === 0 || taken.length === 0) continue;
      const index = move.free % taken.length;
      release(allocator, toRanges(taken[index]));
      released.push(...taken[index]);
      if (!move.keep) taken.splice(index, 1);
    }
  });
  fc.assert(likeLists, { seed: SEED, numRuns: 200 });
});
