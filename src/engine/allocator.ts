import { required } from '../base/required';
import type { PageRange } from '../protocol/pages';
import { appendRange, countPages, sortPages } from '../protocol/pages';

/**
 * SGLang's page allocator. It hands out page numbers and never touches their contents, so a page keeps
 * what its last owner wrote. A fresh node hands out zeros; stale pages appear once the pool has wrapped.
 */
export interface Allocator {
  /** Stored back to front, so that taking from the front of the list is cheap. */
  free: PageRange[];
  freePages: number;
  /** Waits here until the free list is too short. */
  released: PageRange[];
  releasedPages: number;
}

export function createAllocator(pages: number): Allocator {
  return { free: [[0, pages]], freePages: pages, released: [], releasedPages: 0 };
}

export function availablePages(allocator: Allocator): number {
  return allocator.freePages + allocator.releasedPages;
}

export function allocate(allocator: Allocator, count: number): PageRange[] {
  if (count > availablePages(allocator))
    throw new RangeError(`No room for ${count} pages: admission must prevent this`);
  seekPages(allocator, count);
  allocator.freePages -= count;
  const taken: PageRange[] = [];
  for (let needed = count; needed > 0; ) {
    const [first, pages] = required(allocator.free.pop(), 'free page');
    if (pages > needed) allocator.free.push([first + needed, pages - needed]);
    appendRange(taken, first, Math.min(pages, needed));
    needed -= pages;
  }
  return taken;
}

export function release(allocator: Allocator, pages: readonly PageRange[]): void {
  for (const range of pages) allocator.released.push(range);
  allocator.releasedPages += countPages(pages);
}

/** Merges the released pages back if the free list has fewer than this. */
export function seekPages(allocator: Allocator, count: number): void {
  if (count <= allocator.freePages || allocator.releasedPages === 0) return;
  allocator.free = sortPages(allocator.free.concat(allocator.released)).reverse();
  allocator.freePages += allocator.releasedPages;
  allocator.released = [];
  allocator.releasedPages = 0;
}
