import { NO_CURSOR } from '../models/copy/constants';
import { tokenBytes } from '../models/copy/tokenizer';
import type { PlannedRequest } from '../scenario/types';

/** All that is carried from one token to the next. The kernels get the last token and the cursor, nothing more. */
export class Reply {
  lastToken = 0;
  cursor = NO_CURSOR;
  private text = '';
  private readonly tokenStarts: number[] = [];
  private readonly decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  constructor(private readonly stop: PlannedRequest['stop']) {}

  /** Returns how many tokens the client gets if this one completed a stop string, or else null. */
  append(token: number, position: number): number | null {
    this.lastToken = token;
    this.cursor = position;
    const start = this.text.length;
    this.tokenStarts.push(start);
    this.text += this.decoder.decode(tokenBytes(token), { stream: true });
    const cut = stopIndex(this.text, this.stop, start);
    return cut === null ? null : this.tokenStarts.filter((tokenStart) => tokenStart < cut).length;
  }
}

/** Where the earliest stop string that ends after `from` begins. */
export function stopIndex(text: string, stop: readonly string[], from = 0): number | null {
  const found = stop.map((string) => text.indexOf(string, from - string.length + 1)).filter((index) => index >= 0);
  return found.length > 0 ? Math.min(...found) : null;
}
