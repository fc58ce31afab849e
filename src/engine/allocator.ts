/**
 * SGLang's page allocator. It hands out page numbers and never touches their contents, so a page keeps
 * what its last owner wrote. A fresh node hands out zeros; stale pages appear once the pool has wrapped.
 */
export interface Allocator {
  /** Stored back to front, so that taking from the front of the list is cheap. */
  free: number[];
  /** Waits here until the free list is too short. */
  released: number[];
}

export function createAllocator(pages: number): Allocator {
  return { free: Array.from({ length: pages }, (_, index) => pages - 1 - index), released: [] };
}

export function availablePages(allocator: Allocator): number {
  return allocator.free.length + allocator.released.length;
}

export function allocate(allocator: Allocator, count: number): number[] {
  if (count > availablePages(allocator))
    throw new RangeError(`No room for ${count} pages: admission must prevent this`);
  if (count > allocator.free.length) {
    allocator.free = allocator.free.concat(allocator.released).sort((a, b) => b - a);
    allocator.released = [];
  }
  return allocator.free.splice(allocator.free.length - count).reverse();
}

export function release(allocator: Allocator, pages: readonly number[]): void {
  for (const page of pages) allocator.released.push(page);
}
