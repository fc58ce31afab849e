import { expect, test } from 'vitest';
import { allocate, createAllocator, release } from '../../src/engine/allocator';

test('released pages wait until the free list is too short, then both are merged and sorted', () => {
  const allocator = createAllocator(4);
  expect(allocate(allocator, 2)).toEqual([0, 1]);
  release(allocator, [1, 0]);
  expect(allocate(allocator, 1)).toEqual([2]);
  expect(allocate(allocator, 2)).toEqual([0, 1]);
  expect(allocate(allocator, 1)).toEqual([3]);
  expect(() => allocate(allocator, 1)).toThrow('No room');
});
