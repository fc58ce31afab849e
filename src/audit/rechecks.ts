import type { TraceEvent } from '../protocol/events';
import type { PageRange } from '../protocol/pages';
import { pagesFor } from '../protocol/pages';
import type { WorkerId } from '../protocol/workers';
import { roleOf } from '../protocol/workers';
import type { Ledger } from './ledger';
import { poolOf, tableOf } from './ledger';

/**
 * Knows which running requests need their whole table checked again, so that a healthy one is checked only once.
 * What it reads can change only if a page that it holds is written for another, or it has let go of a page.
 */
export class Rechecks {
  private readonly checked = new Set<number>();
  /** Open on decode with a freed page in their tables, which anyone may be given. */
  private readonly dangling = new Set<number>();

  constructor(private readonly ledger: Ledger) {}

  /** Call it once the ledger has recorded the event. */
  observe(event: TraceEvent): void {
    if (event.kind === 'landed') this.noteWrites(event.to, event.target, event.request);
    if (!('worker' in event) || roleOf(event.worker) !== 'decode') return;
    const { worker } = event;
    if (event.kind === 'cleared') this.noteWrites(worker, event.pages, null);
    if (event.kind === 'released' && tableOf(this.ledger, worker, event.request).length > 0)
      this.dangling.add(event.request);
    if (event.kind === 'closed') for (const set of [this.checked, this.dangling]) set.delete(event.request);
    if (event.kind !== 'decoded') return;
    const { pageTokens } = this.ledger;
    event.requests.forEach((request, index) => {
      const position = event.positions[index] as number;
      const table = tableOf(this.ledger, worker, request);
      this.noteWrites(
        worker,
        table.slice(Math.floor(position / pageTokens), pagesFor(position + event.count, pageTokens)),
        request,
      );
    });
  }

  /** The caller is to check the request if this says so. */
  isDue(request: number): boolean {
    const due = !this.checked.has(request) || this.dangling.has(request);
    this.checked.add(request);
    return due;
  }

  private noteWrites(worker: WorkerId, pages: readonly PageRange[], writer: number | null): void {
    for (const [first, count] of pages) {
      for (const { value: holders } of poolOf(this.ledger, worker).holders.runs(first, first + count)) {
        if (holders.length > 1 || holders[0] !== writer) for (const holder of holders) this.checked.delete(holder);
      }
    }
  }
}
