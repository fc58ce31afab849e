import type { TraceEvent } from '../protocol/events';
import { legOf, ofRole, ownerOf, type Workers } from '../protocol/fleet';
import type { PageRange } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import type { Ledger, RequestsByPage } from './ledger';
import { addRequest, noRequests, removeRequest, tableOf } from './ledger';

/**
 * Knows which running requests need their whole table checked again, so that a healthy one is checked only once.
 * What it reads can change only if a page in its table is written for another request, or for another position.
 */
export class Rechecks {
  private readonly checked = new Set<number>();
  /** For each decode worker, whose tables name each page. Unlike holding a page, that lasts through freeing it. */
  private readonly named = new Map<WorkerId, RequestsByPage>();

  constructor(
    private readonly config: Workers,
    private readonly ledger: Ledger,
  ) {
    for (const { id, poolPages } of ofRole(config, 'decode')) this.named.set(id, noRequests(poolPages));
  }

  /** Call it before the ledger records the event. */
  observe(event: TraceEvent): void {
    if (event.kind === 'landed' && legOf(event) !== 'handoff') return;
    const worker = event.kind === 'landed' ? ownerOf(this.config, event.to).id : 'worker' in event && event.worker;
    const named = worker && this.named.get(worker);
    if (!worker || !named) return;
    const { ledger } = this;
    switch (event.kind) {
      case 'allocated':
        addRequest(named, event.pages, event.request);
        break;
      case 'closed':
        removeRequest(named, tableOf(ledger, worker, event.request).slice(), event.request);
        this.checked.delete(event.request);
        break;
      case 'landed':
        this.noteWrites(named, event.target, event.request);
        break;
      case 'cleared':
        this.noteWrites(named, event.pages, null);
        break;
      case 'overran':
        this.noteWrites(named, event.pages, event.request);
        break;
      case 'decoded':
        event.requests.forEach((request, index) => {
          const position = event.positions[index] as number;
          const pages = tableOf(ledger, worker, request).pagesUnder(
            position,
            position + event.count,
            ledger.pageTokens,
          );
          this.noteWrites(named, pages, request);
        });
    }
  }

  /** The caller is to check the request if this says so. */
  isDue(request: number): boolean {
    return this.checked.size < this.checked.add(request).size;
  }

  private noteWrites(named: RequestsByPage, pages: readonly PageRange[], writer: number | null): void {
    for (const [first, count] of pages) {
      for (const { value: readers } of named.runs(first, first + count)) {
        if (readers.length > 1 || readers[0] !== writer) for (const reader of readers) this.checked.delete(reader);
      }
    }
  }
}
