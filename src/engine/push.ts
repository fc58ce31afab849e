// Prefill's side of a pushed transfer: it writes into the pages that decode named, and says when no write is left.

import { required } from '../base/required';
import { pagesFor } from '../protocol/pages';
import { endHold } from './pool';
import type { PrefillRequest, PrefillWorker } from './prefill-state';
import { post } from './transfer';
import type { Turn } from './turn';
import { chunkPages, isAwaited } from './wire';

/** Nothing compares the number of pages with the number of handles: the shorter list wins. */
export function pushPages({ id }: PrefillWorker, entry: PrefillRequest, from: number, to: number, turn: Turn): void {
  const { pageTokens } = turn.config;
  const target = required(entry.handles, 'handles');
  const first = from / pageTokens;
  const end = Math.min(pagesFor(to, pageTokens), target.length);
  if (end <= first) return;
  const path = {
    postedBy: id,
    from: id,
    to: entry.peer,
    source: entry.table,
    target,
    chunkPages: chunkPages(turn.config),
  };
  post(entry.request, path, first, end, turn);
}

/** A send that has failed is no longer waited for, and so passes for one that has drained. It may still land. */
export function settleIfDrained(worker: PrefillWorker, request: number, turn: Turn): void {
  if (isAwaited(turn.wire, request)) return;
  endHold(worker, request, turn);
  const asker = worker.draining.get(request);
  const withheld = turn.config.defences.strictDrain && turn.wire.has(request);
  if (asker && !withheld) turn.send(asker, { kind: 'drained', request });
  worker.draining.delete(request);
}
