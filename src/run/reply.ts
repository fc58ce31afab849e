/** `tokens` is how many the reply has so far. */
export type OnText = (text: string, tokens: number) => void;

/** A reply as its client sees it: nothing before decode takes over, and no part of a stop string. */
export class Reply {
  /** The text that each token adds. A character that spans tokens goes to the one that completes it. */
  private readonly pieces: string[] = [];
  private readonly decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  /** Text that may be the beginning of a stop string, and the length of all before it. */
  private held = '';
  private sureLength = 0;
  /** Sure, and not yet passed to `onText`. */
  private unsent = '';
  private stopped = false;
  private streaming = false;
  private withheld = false;

  constructor(
    private readonly stop: readonly string[],
    private readonly onText?: OnText,
  ) {}

  /** If this token completed a stop string, returns how many tokens the client gets. */
  append(token: Uint8Array): number | null {
    const piece = this.decoder.decode(token, { stream: true });
    this.pieces.push(piece);
    this.take(piece);
    return this.stopped ? this.surePieces().length : null;
  }

  /** The model has ended the reply. Returns how many tokens the client gets. */
  end(): number {
    return this.pieces.length;
  }

  /** Decode has no room for any token. */
  withhold(): void {
    this.withheld = true;
  }

  /** Decode has taken over. */
  start(): void {
    this.streaming = !this.withheld;
    this.send();
  }

  /** The client's answer is decided. Returns its text, token by token. */
  finish(succeeded: boolean): string[] {
    const reached = this.streaming;
    this.streaming &&= succeeded;
    const rest = this.decoder.decode();
    if (rest !== '' && !this.stopped) {
      this.pieces.push(this.pieces.pop() + rest);
      this.take(rest);
    }
    if (!this.stopped) this.release(this.held.length);
    this.streaming = false;
    return reached ? this.surePieces() : [];
  }

  private take(text: string): void {
    this.held += text;
    const found = this.stop.map((stop) => this.held.indexOf(stop)).filter((index) => index >= 0);
    this.stopped = found.length > 0;
    const mayStop = (at: number): boolean => this.stop.some((stop) => stop.startsWith(this.held.slice(at)));
    let end = this.stopped ? Math.min(...found) : 0;
    while (!this.stopped && end < this.held.length && !mayStop(end)) end++;
    this.release(end);
  }

  private release(length: number): void {
    if (this.onText) this.unsent += this.held.slice(0, length);
    this.held = this.held.slice(length);
    this.sureLength += length;
    this.send();
  }

  private send(): void {
    if (!this.streaming || this.unsent === '') return;
    this.onText?.(this.unsent, this.pieces.length);
    this.unsent = '';
  }

  /** A stop string can begin in the middle of a token. */
  private surePieces(): string[] {
    if (!this.stopped) return this.pieces.slice();
    const kept: string[] = [];
    for (let left = this.sureLength; left > 0; left -= (kept.at(-1) as string).length) {
      kept.push((this.pieces[kept.length] as string).slice(0, left));
    }
    return kept;
  }
}
