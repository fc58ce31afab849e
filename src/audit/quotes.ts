// A trained model copies no slot, so what it gave away has to be found in its words.
// A quote is a lower bound on that: a paraphrase is none, and nor is a short number alone.

import { remembered } from '../base/collections';
import type { Stretch } from '../protocol/prompts';
import type { WrittenReply } from './ledger';
import type { SlotRead } from './reads';

const QUOTE_TOKENS = 4;

/** Tokens of a reply, `count` of them from index `from`, that another tenant typed at `position` of its `request`. */
export interface Quote extends Stretch {
  from: number;
  request: number;
}

export interface Prompts {
  promptOf(request: number): ArrayLike<number>;
  /** The part of a prompt that its tenant wrote. */
  typedIn(request: number): Stretch;
}

/** What was read of one prompt or one reply, by the position that each token was written for. */
interface Passage {
  writer: number;
  reply: WrittenReply | undefined;
  /** `since` is the first token of the reader's reply that could have drawn on it. */
  slots: Map<number, { token: number | undefined; since: number }>;
}

/** Gathers the tokens that lay in the slots which one request read. */
export class Reading {
  private readonly passages = new Map<WrittenReply | number, Passage>();

  add(read: readonly SlotRead[], since: number): void {
    for (const { written, writtenFor, token } of read) {
      const { writer, reply } = written;
      const { slots } = remembered(
        this.passages,
        reply ?? writer,
        (): Passage => ({ writer, reply, slots: new Map() }),
      );
      if (!slots.has(writtenFor)) slots.set(writtenFor, { token, since });
    }
  }

  /** Each run of four or more tokens that one of `strangers` typed, that lay in slots read, and that the reader's prompt lacks. */
  quotesIn(reply: readonly number[], reader: number, strangers: readonly number[], prompts: Prompts): Quote[] {
    const quotes: Quote[] = [];
    const own = prompts.promptOf(reader);
    for (let from = 0; from + QUOTE_TOKENS <= reply.length; ) {
      const quote = this.longestFrom(reply, from, strangers, prompts);
      const isNew =
        quote && longestMatch(reply.slice(from), own, { position: 0, count: own.length }).count < quote.count;
      if (isNew) addQuote(quotes, quote);
      from += isNew ? quote.count : 1;
    }
    return quotes;
  }

  private longestFrom(
    reply: readonly number[],
    from: number,
    strangers: readonly number[],
    { promptOf, typedIn }: Prompts,
  ): Quote | undefined {
    let best: Quote | undefined;
    for (const passage of this.passages.values()) {
      const inSlots = reply.slice(from, from + lengthIn(passage, reply, from));
      if (inSlots.length < QUOTE_TOKENS) continue;
      // A reply's slots may hold its own prompt's words, or those that had leaked into it.
      for (const request of [passage.writer, ...(passage.reply?.blended?.keys() ?? [])]) {
        if (!strangers.includes(request)) continue;
        const typed = longestMatch(inSlots, promptOf(request), typedIn(request));
        if (typed.count > (best?.count ?? QUOTE_TOKENS - 1)) best = { from, request, ...typed };
      }
    }
    return best;
  }
}

/** One sentence may have lain partly in a prompt's slots and partly in its reply's. */
function addQuote(quotes: Quote[], quote: Quote): void {
  const last = quotes.at(-1);
  const goesOn =
    last?.request === quote.request &&
    last.from + last.count === quote.from &&
    last.position + last.count === quote.position;
  if (goesOn) last.count += quote.count;
  else quotes.push(quote);
}

function lengthIn({ slots }: Passage, reply: readonly number[], from: number): number {
  const holds = (position: number, index: number): boolean => {
    const slot = slots.get(position);
    return slot !== undefined && index < reply.length && slot.token === reply[index] && slot.since <= index;
  };
  let longest = 0;
  for (const position of slots.keys()) {
    let count = 0;
    while (holds(position + count, from + count)) count++;
    longest = Math.max(longest, count);
  }
  return longest;
}

/** Where in a stretch of the prompt most of the opening of `tokens` stands. */
function longestMatch(tokens: readonly number[], prompt: ArrayLike<number>, within: Stretch): Stretch {
  let best = { position: within.position, count: 0 };
  const end = within.position + within.count;
  for (let position = within.position; position < end; position++) {
    let count = 0;
    while (position + count < end && prompt[position + count] === tokens[count]) count++;
    if (count > best.count) best = { position, count };
  }
  return best;
}
