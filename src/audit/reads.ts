// What a request gets when it reads through its table.

import { remembered } from '../base/collections';
import { PLACEHOLDER_TOKEN, type Stretch } from '../protocol/prompts';
import type { WorkerId } from '../protocol/workers';
import type { Ledger, Written, WrittenReply } from './ledger';
import { haveOneAdapter, poolOf, tableOf } from './ledger';

/** In a trace with no tokens, all that is known of replies is that equal prompts have equal ones. */
const UNKNOWN_OUTPUT = -1;

function tokenAt(
  prompt: ArrayLike<number>,
  { reply, placeholder }: Partial<Written>,
  position: number,
): number | undefined {
  if (placeholder) return PLACEHOLDER_TOKEN;
  return reply && position >= reply.from ? (reply.tokens[position - reply.from] ?? UNKNOWN_OUTPUT) : prompt[position];
}

/**
 * A slot is good if it holds the reader's own prefix at this position, under the reader's adapter, whoever wrote it.
 * This is how many of the first `length` positions that is true of, for slots written this way.
 */
function goodUpTo(ledger: Ledger, reader: number, written: Written, length: number): number {
  const { writer } = written;
  if (writer === reader) return length;
  if (!haveOneAdapter(ledger, writer, reader)) return 0;
  const [ownPrompt, ownReply, prompt] = [
    ledger.promptOf(reader),
    { reply: ledger.replies.get(reader) },
    ledger.promptOf(writer),
  ];
  for (let position = 0; position < length; position++) {
    const token = tokenAt(prompt, written, position);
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

/** Whose token the copy model takes from this slot. One that another adapter wrote reads as some other token, which is nobody's. */
export function copiedFrom(ledger: Ledger, { writer, origin }: SlotSource, reader: number): number | null {
  return writer !== null && haveOneAdapter(ledger, writer, reader) ? origin : null;
}

/** What attention over a request's first `length` positions would read that it should not. */
export interface BadReads {
  /** Slots that are not good, zeros included. */
  slots: number;
  /** Other requests whose tokens are among those read. */
  origins: Set<number>;
  /** Where some of them were written under another adapter. */
  mixUp?: AdapterMixUp;
}

/** Null is the base model. */
export type AdapterMixUp = Record<'own' | 'read', string | null>;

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
      if (shared) continue;
      if (!haveOneAdapter(ledger, value.writer, request))
        found.mixUp ??= { own: ledger.adapterOf(request) ?? null, read: ledger.adapterOf(value.writer) ?? null };
      if (value.origin !== request) found.origins.add(value.origin);
      for (const [origin, from] of value.reply?.blended ?? []) {
        if (origin !== request && from < end + value.shift) found.origins.add(origin);
      }
    }
  });
  return found;
}

/**
 * Straight after a cache hit: the requests whose words it reused, soundly. That it ran sooner tells what they sent.
 * A start token or a chat template is everyone's, and tells nothing.
 */
export function wordsReused(
  ledger: Ledger,
  worker: WorkerId,
  request: number,
  typedIn: (request: number) => Stretch,
  length = tableOf(ledger, worker, request).length * ledger.pageTokens,
): number[] {
  const table = tableOf(ledger, worker, request);
  if (badReads(ledger, worker, request, length).slots > 0) return [];
  const writers = new Set<number>();
  table.eachRun(0, length, ledger.pageTokens, (_, slot, count) => {
    for (const { end, value } of poolOf(ledger, worker).slots.runs(slot, slot + count)) {
      if (end + value.shift > typedIn(value.writer).position) writers.add(value.writer);
    }
  });
  return [...writers].sort((a, b) => a - b);
}

/** What each of a request's first `length` positions holds, with the position that it was written for. Zeros are left out. */
export function slotsRead(ledger: Ledger, worker: WorkerId, request: number, length: number): SlotRead[] {
  const read: SlotRead[] = [];
  tableOf(ledger, worker, request).eachRun(0, length, ledger.pageTokens, (first, firstSlot, count) => {
    for (const { start, end, value } of poolOf(ledger, worker).slots.runs(firstSlot, firstSlot + count)) {
      const prompt = ledger.promptOf(value.writer);
      for (let slot = start; slot < end; slot++) {
        const writtenFor = slot + value.shift;
        const token = tokenAt(prompt, value, writtenFor);
        read.push({ position: first + slot - firstSlot, written: value, writtenFor, token });
      }
    }
  });
  return read;
}

export interface SlotRead {
  position: number;
  written: Written;
  writtenFor: number;
  token: number | undefined;
}

/** Attention that has nothing to look for rests on a sequence's first slot, so weight there says nothing of a source. */
export function isFirstSlot(ledger: Ledger, { worker, page, offset }: SlotSource): boolean {
  const slot = page * ledger.pageTokens + offset;
  const written = poolOf(ledger, worker).slots.at(slot);
  return written !== undefined && slot + written.shift === 0;
}
