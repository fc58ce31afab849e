// Lays out the words that each kernel reads from its `job` binding.
import { KEY_ROWS } from '../../models/copy/constants';
import type { Span } from '../../protocol/operations';
import { type PageTable, pagesFor } from '../../protocol/pages';
import { spanEnd } from '../pools';

/** A number stands for itself. A list goes after the header, and its offset takes its place. */
export function packJob(header: readonly (number | ArrayLike<number>)[]): Uint32Array<ArrayBuffer> {
  const listWords = header.reduce((sum: number, field) => sum + (typeof field === 'number' ? 0 : field.length), 0);
  const job = new Uint32Array(header.length + listWords);
  let offset = header.length;
  header.forEach((field, index) => {
    if (typeof field === 'number') {
      job[index] = field;
    } else {
      job[index] = offset;
      job.set(field, offset);
      offset += field.length;
    }
  });
  return job;
}

/** Threads race when two name one target page. Keep the last, as copying in order would. */
export function copyJob(source: PageTable, target: PageTable, targetPoolPages: number): Uint32Array<ArrayBuffer> {
  const sourceOf = new Map(target.map((page, index) => [page, source[index] as number]));
  return packJob([targetPoolPages, sourceOf.size, [...sourceOf.values()], [...sourceOf.keys()]]);
}

/** Pages that are neighbours in both pools, in the order given. */
export function sharedRuns(source: PageTable, target: PageTable): { from: number; to: number; pages: number }[] {
  const runs: ReturnType<typeof sharedRuns> = [];
  source.forEach((from, index) => {
    const [last, to] = [runs.at(-1), target[index] as number];
    if (last && last.from + last.pages === from && last.to + last.pages === to) last.pages++;
    else runs.push({ from, to, pages: 1 });
  });
  return runs;
}

/** Splits spans into groups that can be written at once. Only two requests that share a page force a split. */
export function independentGroups(spans: readonly Span[], pageTokens: number): Span[][] {
  const groups: Span[][] = [];
  let touched = new Set<number>();
  for (const span of spans) {
    const firstPage = Math.floor(Math.max(0, span.position - KEY_ROWS) / pageTokens);
    const pages = span.table.slice(firstPage, pagesFor(spanEnd(span), pageTokens));
    const group = groups.at(-1);
    if (group && !pages.some((page) => touched.has(page))) {
      group.push(span);
    } else {
      groups.push([span]);
      touched = new Set();
    }
    for (const page of pages) touched.add(page);
  }
  return groups;
}
