import type { RejectedRequest } from '../facts';
import type { Message } from './messages';

/** The requests that one node logged as too long. Every rank that works on a request logs it, and it counts once. */
export class Rejections {
  constructor(readonly all: RejectedRequest[] = []) {}
  /** For each request, or each length where there are no ids: how often each rank has logged it. */
  private readonly timesLogged = new Map<string, number[]>();
  private readonly ranks = new Map<string, number>();

  add({ rank, time, line }: Message, { id, promptTokens }: NonNullable<Message['rejected']>): void {
    // A string that is cut from a block of the file keeps the whole block in memory.
    const request = structuredClone({ time, id, promptTokens, line });
    const key = request.id ?? `${rank.match(/\bDP\d+/)} ${promptTokens}`;
    if (!this.ranks.has(rank)) this.ranks.set(rank, this.ranks.size);
    const [counts, column] = [this.timesLogged.get(key) ?? [], this.ranks.get(rank) ?? 0];
    const times = (counts[column] ?? 0) + 1;
    if (counts.every((other) => other < times)) this.all.push(request);
    counts[column] = times;
    this.timesLogged.set(key, counts);
  }

  with(later: Rejections): Rejections {
    return new Rejections(this.all.concat(later.all));
  }
}
