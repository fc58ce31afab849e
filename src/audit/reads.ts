// What a request gets when it reads through its table.

import { remembered } from '../base/collections';
import type { WorkerId } from '../protocol/workers';
import type { Ledger, Written, WrittenReply } from './ledger';
import { poolOf, tableOf } from './ledger';

/** In a trace with no tokens, all that is known of replies is that equal prompts have equal ones. */
const UNKNOWN_OUTPUT = -1;

function tokenAt(prompt: ArrayLike<number>, reply: WrittenReply | undefined, position: number): number | undefined {
  return reply && position >= reply.from ? (reply.tokens[position - reply.from] ?? UNKNOWN_OUTPUT) : prompt[position];
}

/**
 * A slot is good if it holds the reader's own prefix at this position, whoever wrote it.
 * This is how many of the first `length` positions that is true of, for slots written this way.
 */
function goodUpTo(ledger: Ledger, reader: number, { writer, reply }: Written, length: number): number {
  if (writer === reader) return length;
  const [ownPrompt, ownReply, prompt] = [ledger.promptOf(reader), ledger.replies.get(reader), ledger.promptOf(writer)];
  for (let position = 0; position < length; position++) {
    const token = tokenAt(prompt, reply, position);
    if (token === undefined || token !== tokenAt(ownPrompt, ownReply, position)) return position;
  }
  return length;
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
  const shared =
    writer !== request && slot + shift === position && position < goodUpTo(ledger, request, written, position + 1);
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
  // A writer's slots may lie in many runs. Its tokens are compared once.
  const known = new Map<WrittenReply | number, number>();
  const limitFor = (written: Written): number =>
    remembered(known, written.reply ?? written.writer, () => goodUpTo(ledger, request, written, length));
  tableOf(ledger, worker, request).eachRun(0, length, ledger.pageTokens, (position, slot, count) => {
    for (const { start, end, value } of slots.runs(slot, slot + count)) {
      const inPlace = value.shift === position - slot;
      const good = inPlace ? Math.max(0, Math.min(end, limitFor(value) - value.shift) - start) : 0;
      found.slots -= good;
      const shared = value.writer !== request && good === end - start;
      if (value.origin !== request && !shared) found.origins.add(value.origin);
    }
  });
  return found;
}
