// What a request gets when it reads through its table.

import type { WorkerId } from '../protocol/workers';
import type { Ledger, SharedPrefix, Written } from './ledger';
import { poolOf, tableOf } from './ledger';

/**
 * A slot is good if it holds the reader's own prefix at this position, whoever wrote it.
 * This is how many positions, from 0, that is true of for slots written this way.
 */
function goodUpTo(ledger: Ledger, reader: number, { writer, origin, generated }: Written): number {
  if (writer === reader) return Number.POSITIVE_INFINITY;
  const shared = ledger.sharedPrefix(reader, writer);
  // The same prompt has the same reply, unless that has taken in a stranger's token.
  return !generated || (shared === Number.POSITIVE_INFINITY && origin === writer) ? shared : 0;
}

/** The slot that a position maps to, and what it held at the time. */
export interface SlotSource {
  worker: WorkerId;
  page: number;
  offset: number;
  /** Null for a slot that holds zeros. */
  writer: number | null;
  /** Whose token it is. A good slot of someone else's writing holds the reader's own. */
  origin: number | null;
}

export function sourceOf(ledger: Ledger, worker: WorkerId, request: number, position: number): SlotSource {
  const { pageTokens } = ledger;
  const slot = tableOf(ledger, worker, request).slotAt(position, pageTokens);
  const place = { worker, page: Math.floor(slot / pageTokens), offset: slot % pageTokens };
  const written = poolOf(ledger, worker).slots.at(slot);
  if (!written) return { ...place, writer: null, origin: null };
  const { writer, origin, shift } = written;
  const shared = writer !== request && slot + shift === position && position < goodUpTo(ledger, request, written);
  return { ...place, writer, origin: shared ? request : origin };
}

/** What attention over a request's first `length` positions would read that it should not. */
export interface BadReads {
  /** Slots that are not good, zeros included. */
  slots: number;
  /** Other requests whose tokens are among those read. */
  origins: Set<number>;
}

/** Slots past the length are masked, so they are not a read. */
export function badReads(ledger: Ledger, worker: WorkerId, request: number, length: number): BadReads {
  const { slots } = poolOf(ledger, worker);
  const found: BadReads = { slots: length, origins: new Set() };
  for (const { position, slot, count } of tableOf(ledger, worker, request).slotRuns(0, length, ledger.pageTokens)) {
    for (const { start, end, value } of slots.runs(slot, slot + count)) {
      const inPlace = value.shift === position - slot;
      const good = inPlace ? Math.max(0, Math.min(end, goodUpTo(ledger, request, value) - value.shift) - start) : 0;
      found.slots -= good;
      const shared = value.writer !== request && good === end - start;
      if (value.origin !== request && !shared) found.origins.add(value.origin);
    }
  }
  return found;
}

/** A `SharedPrefix` for known prompts. One that is empty is not known, and shares nothing. */
export function sharedPrefixOf(promptOf: (request: number) => ArrayLike<number>): SharedPrefix {
  return (a, b) => {
    const [first, second] = [promptOf(a), promptOf(b)];
    const most = Math.min(first.length, second.length);
    let shared = 0;
    while (shared < most && first[shared] === second[shared]) shared++;
    return shared > 0 && shared === first.length && shared === second.length ? Number.POSITIVE_INFINITY : shared;
  };
}
