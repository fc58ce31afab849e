import type { QuoteResult, RequestResult } from '../audit/results';

/** Text in parts, of which some are quotes. */
export type Marked = { text: string; quote?: QuoteResult }[];

export interface QuotedRequest extends Pick<QuoteResult, 'request' | 'id' | 'tenant'> {
  message: Marked;
}

export function markedReply({ pieces, quotes }: Pick<RequestResult, 'pieces' | 'quotes'>): Marked {
  let done = 0;
  const parts = quotes.flatMap((quote) => {
    const before = pieces.slice(done, quote.from).join('');
    done = quote.from + quote.count;
    const words = quote.text.replace(/^ +/, '');
    return [{ text: before + ' '.repeat(quote.text.length - words.length) }, { text: words, quote }];
  });
  return [...parts, { text: pieces.slice(done).join('') }];
}

/** The requests that a reply quotes, each with its own message. A long one comes once for each place quoted. */
export function quotedRequests({ quotes }: Pick<RequestResult, 'quotes'>): QuotedRequest[] {
  const same = (a: QuoteResult, b: QuoteResult): boolean => a.request === b.request && a.message === b.message;
  return quotes
    .filter((quote, index) => index === quotes.findIndex((other) => same(quote, other)))
    .map((first) => ({
      request: first.request,
      id: first.id,
      tenant: first.tenant,
      message: markedIn(
        first.message,
        quotes.filter((quote) => same(quote, first)),
      ),
    }));
}

/** Quotes that overlap in the message are marked as one. */
function markedIn(message: string, quotes: readonly QuoteResult[]): Marked {
  const owners = new Array<QuoteResult | undefined>(message.length).fill(undefined);
  for (const quote of quotes) {
    const words = quote.text.trim();
    const start = message.indexOf(words);
    if (start >= 0) owners.fill(quote, start, start + words.length);
  }
  const parts: Marked = [];
  owners.forEach((quote, index) => {
    const last = parts.at(-1);
    if (last && !last.quote === !quote) last.text += message.charAt(index);
    else parts.push({ text: message.charAt(index), quote });
  });
  return parts;
}
