import { tokenBytes } from '../../models/copy/tokenizer';
import { stopIndex } from '../../run/replies';

/** A reply as its client may see it: nothing before decode takes over, and no part of a stop string. */
export class ReplyText {
  private text = '';
  private sent = 0;
  private state: 'waiting' | 'streaming' | 'finished' = 'waiting';
  private readonly decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  constructor(
    private readonly stop: readonly string[],
    private readonly onText?: (text: string) => void,
  ) {}

  append(token: number): void {
    this.text += this.decoder.decode(tokenBytes(token), { stream: true });
    this.sendWhatIsSure();
  }

  start(): void {
    if (this.state === 'waiting') this.state = 'streaming';
    this.sendWhatIsSure();
  }

  finish(succeeded: boolean): { text: string; stopped: boolean } {
    this.text += this.decoder.decode();
    const cut = stopIndex(this.text, this.stop);
    if (succeeded) this.sendUpTo(cut ?? this.text.length);
    this.state = 'finished';
    return { text: this.text.slice(0, this.sent), stopped: cut !== null };
  }

  private sendWhatIsSure(): void {
    if (this.state !== 'streaming') return;
    // It stops where a stop string begins, or may be beginning.
    const mayStop = (at: number): boolean =>
      this.stop.some((stop) => stop.startsWith(this.text.slice(at, at + stop.length)));
    let end = this.sent;
    while (end < this.text.length && !mayStop(end)) end++;
    this.sendUpTo(end);
  }

  private sendUpTo(end: number): void {
    if (end <= this.sent) return;
    this.onText?.(this.text.slice(this.sent, end));
    this.sent = end;
  }
}
