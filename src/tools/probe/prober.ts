// What the checks share: a way to send a prompt of a given length, and all that has been learned from doing so.
import { count } from '../../base/format';
import type { Answer, Client } from './client';
import type { Lengths } from './lengths';
import { lengthsFor } from './lengths';
import { longPrompt, type Marker, type Markers, plantingPrompt, type Tenant } from './markers';
import type { KnownSizes } from './sizes';

export type ProbeOutcome = 'pass' | 'fail' | 'inconclusive';
export type Conclusion = [ProbeOutcome, detail: string];

/** Room to say a planted sentence twice. A model that reasons first needs far more. */
export const REPLY_TOKENS = { usual: 32, reasoning: 512 };

export interface SendOptions {
  maxTokens?: number;
  patienceMs?: number;
}

export class Prober {
  readonly crossings: { marker: Marker; detail: string }[] = [];
  /** How many tokens a long prompt has: this many, and so many more for each word of filler. */
  scale = { bareTokens: 0, tokensPerWord: 1 };
  /** Narrowed when a length that should have been served is not. */
  lengths: Lengths;
  slowestMs = 0;
  /** Measured as prompts are planted, and never too low. */
  private tokensPerSentence: number | undefined;
  private memos = 0;

  constructor(
    readonly client: Client,
    readonly markers: Markers,
    readonly known: KnownSizes,
    public replyTokens: number,
  ) {
    this.lengths = lengthsFor(known, 0);
  }

  /** A prompt of filler words, with a marker of its own. */
  askWords(tenant: Tenant, words: number, options: SendOptions = {}): Promise<Answer | null> {
    const marker = this.markers.draw(tenant);
    return this.send(
      marker,
      longPrompt(marker, words),
      this.scale.bareTokens + words * this.scale.tokensPerWord,
      options,
    );
  }

  askAtMost(tenant: Tenant, tokens: number, options?: SendOptions): Promise<Answer | null> {
    return this.askWords(tenant, Math.max(0, Math.floor(this.wordsFor(tokens))), options);
  }

  askAtLeast(tenant: Tenant, tokens: number, options?: SendOptions): Promise<Answer | null> {
    return this.askWords(tenant, Math.max(0, Math.ceil(this.wordsFor(tokens))), options);
  }

  /** Fills a prompt of up to `tokens` with the marker. The first is short, as it measures a sentence. */
  async plant(marker: Marker, tokens: number, options: SendOptions = { maxTokens: 1 }): Promise<Answer | null> {
    const sentences = Math.max(1, Math.floor(tokens / (this.tokensPerSentence ?? tokens)));
    const answer = await this.send(marker, plantingPrompt(marker, ++this.memos, sentences), tokens, options);
    // Half a token more allows for the memo's number growing, and for another marker's words.
    if (answer?.promptTokens) this.tokensPerSentence = answer.promptTokens / sentences + 0.5;
    return answer;
  }

  private wordsFor(tokens: number): number {
    return (tokens - this.scale.bareTokens) / this.scale.tokensPerWord;
  }

  private async send(
    own: Marker,
    prompt: string,
    tokens: number,
    { maxTokens = this.replyTokens, patienceMs }: SendOptions,
  ) {
    const room = Math.max(1, Math.floor(this.known.contextTokens - tokens));
    const answer = await this.client.complete(own, prompt, Math.min(maxTokens, room), patienceMs);
    this.slowestMs = Math.max(this.slowestMs, answer?.ms ?? 0);
    if (answer?.crossed) {
      const { tenant, words } = answer.crossed;
      const where = `a ${answer.status} to tenant ${own.tenant}’s prompt of ${count(answer.promptTokens ?? Math.round(tokens))} tokens`;
      this.crossings.push({
        marker: answer.crossed,
        detail: `Tenant ${tenant}’s marker "${words.join(' ')}" came back in ${where}, which did not hold it.`,
      });
    }
    return answer;
  }
}
