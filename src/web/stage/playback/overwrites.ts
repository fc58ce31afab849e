// Writes that went into a page which another request had already filled, and still had in its table.

import { addRequest, noRequests, type RequestsByPage, removeRequest } from '../../../audit/ledger';
import { remembered } from '../../../base/collections';
import type { EngineConfig } from '../../../protocol/config';
import type { TraceEvent } from '../../../protocol/events';
import { legOf, ofRole, ownerOf } from '../../../protocol/fleet';
import type { PageRange } from '../../../protocol/pages';
import type { WorkerId } from '../../../protocol/workers';

export interface Overwrite {
  frame: number;
  worker: WorkerId;
  pages: readonly PageRange[];
  by: number;
  how: 'transfer' | 'step' | 'zeroing';
  victim: number;
}

export class OverwriteLog {
  readonly overwrites: Overwrite[] = [];
  /** For each decode pool, the open requests whose transfer or reply has filled each page. */
  private readonly filled: Map<WorkerId, RequestsByPage>;
  private readonly pagesOf = new Map<number, PageRange[]>();
  private readonly closed = new Set<number>();

  constructor(private readonly config: EngineConfig) {
    this.filled = new Map(ofRole(config, 'decode').map(({ id, poolPages }) => [id, noRequests(poolPages)]));
  }

  observe(event: TraceEvent, frame: number): void {
    if (event.kind === 'landed' && legOf(event) === 'handoff') {
      const worker = ownerOf(this.config, event.to).id;
      this.write({ frame, worker, by: event.request, pages: event.target, how: 'transfer' });
      this.fill(worker, event.request, event.target);
    }
    if (event.kind === 'overran' || event.kind === 'cleared') {
      const how = event.kind === 'overran' ? 'step' : 'zeroing';
      this.write({ frame, worker: event.worker, by: event.request, pages: event.pages, how });
    }
    // A page that is added after the transfer is for the reply, and is filled at once.
    if (event.kind === 'allocated' && this.pagesOf.has(event.request))
      this.fill(event.worker, event.request, event.pages);
    const filled = event.kind === 'closed' && this.filled.get(event.worker);
    if (!filled) return;
    removeRequest(filled, this.pagesOf.get(event.request) ?? [], event.request);
    this.closed.add(event.request);
  }

  private write(write: Omit<Overwrite, 'victim'>): void {
    const { worker, by, pages } = write;
    const filled = this.filled.get(worker);
    if (!filled) return;
    const byVictim = new Map<number, PageRange[]>();
    for (const { start, end, value } of pages.flatMap(([first, count]) => filled.runs(first, first + count))) {
      for (const victim of value) if (victim !== by) remembered(byVictim, victim, () => []).push([start, end - start]);
    }
    for (const [victim, hit] of byVictim) this.overwrites.push({ ...write, pages: hit, victim });
  }

  private fill(worker: WorkerId, by: number, pages: readonly PageRange[]): void {
    const filled = this.filled.get(worker);
    if (!filled || this.closed.has(by)) return;
    addRequest(filled, pages, by);
    for (const range of pages) remembered(this.pagesOf, by, () => []).push(range);
  }
}
