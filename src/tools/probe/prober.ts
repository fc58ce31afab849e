// What the checks share: a way to send a prompt of a given length, and all that has been learned from doing so.
import { count } from '../../base/format';
import type { Answer, Client, Question } from './client';
import type { Lengths } from './lengths';
import { lengthsFor } from './lengths';
import {
  longPrompt,
  MARKER_WORDS,
  type Marker,
  type Markers,
  plantingPrompt,
  randomWords,
  type Tenant,
} from './markers';
import type { KnownSizes } from './sizes';

export type ProbeOutcome = 'pass' | 'fail' | 'inconclusive';
export type Conclusion = [ProbeOutcome, detail: string];

/** Room to say a planted sentence twice. A model that reasons first needs far more. */
export const REPLY_TOKENS = { usual: 32, reasoning: 512 };

/** A refusal is quick, and so is a leak, which prefills one token. */
const PATIENCE = { leastMs: 30_000, timesSlowest: 4 };
/** With decode's pool unknown, this many contexts stand in for it. */
const ASSUMED_DECODE_CONTEXTS = 2;
const SHORTENINGS = 3;

type SendOptions = Partial<Pick<Question, 'maxTokens' | 'stream' | 'salt'>> & { patienceMs?: number };

export class Prober {
  readonly crossings: { marker: Marker; detail: string }[] = [];
  /** How many of them came before the check that is running. */
  earlierCrossings = 0;
  /** How many tokens a long prompt has: this many, and so many more for each word of filler. */
  scale = { bareTokens: 0, tokensPerWord: 1 };
  /** Narrowed when a length that should have been served is not. */
  lengths: Lengths;
  private slowestMs = 0;
  /** Measured as prompts are planted, and never too low. */
  private tokensPerSentence: number | undefined;
  private memos = 0;
  private readonly workersNamed = new Set<string>();

  constructor(
    readonly client: Client,
    readonly markers: Markers,
    readonly known: KnownSizes,
    public replyTokens: number,
    private readonly timeoutIsGiven: boolean,
  ) {
    this.lengths = lengthsFor(known, 0);
  }

  get crossedInCheck(): boolean {
    return this.crossings.length > this.earlierCrossings;
  }

  get decodePoolTokens(): number {
    return this.known.decode?.largestPoolTokens ?? ASSUMED_DECODE_CONTEXTS * this.known.contextTokens;
  }

  /** How long to wait for an answer that may never come, with this many requests sent together. */
  patienceMs(leastMs = PATIENCE.leastMs, together = 1): number {
    const { timeoutMs } = this.client.http.connection;
    if (this.timeoutIsGiven) return timeoutMs;
    return Math.min(timeoutMs, Math.max(leastMs, PATIENCE.timesSlowest * together * this.slowestMs));
  }

  /** Sends again, a few times, while an answer shows that some limit is lower than we were told. */
  async untilServed(send: (patienceMs: number) => Promise<Answer | null>): Promise<Answer | null> {
    for (let tries = 0; ; tries++) {
      const answer = await send(this.patienceMs());
      if (tries === SHORTENINGS || !this.shortenAfter(answer, this.lengths.longestServed)) return answer;
    }
  }

  /** Whether the answer to a prompt of about this length calls for shorter ones. */
  shortenAfter(answer: Answer | null, tokens: number): boolean {
    if (answer && (answer.status === 200 || answer.status >= 500)) return false;
    const limitTokens = answer?.refusal?.limitTokens ?? Number.POSITIVE_INFINITY;
    this.lengths.longestServed = limitTokens <= tokens ? limitTokens - 1 : Math.floor(tokens / 2);
    return true;
  }

  /** For its first token alone. */
  ask(tenant: Tenant, prompt: string, options: SendOptions): Promise<Answer | null> {
    return this.send({ tenant, prompt }, 0, { ...options, maxTokens: 1 });
  }

  /** One prompt, to be sent many times. It asks for a list as long as the reply, so each token needs the prompt's pages. */
  recital(tenant: Tenant, tokens: number, maxTokens: number): (patienceMs: number) => Promise<Answer | null> {
    const [own, words] = [this.markers.draw(tenant), this.wordsWithin(tokens)];
    const listed = this.markers.drawUnmarked(Math.min(words, maxTokens));
    const prompt = longPrompt(own, words - listed.length, listed);
    return (patienceMs) => this.send({ tenant, own, prompt }, tokens, { maxTokens, patienceMs });
  }

  /** It only takes up pages. */
  fill(tenant: Tenant, tokens: number, patienceMs: number): Promise<Answer | null> {
    const words = randomWords(this.markers.random, MARKER_WORDS);
    return this.ask(tenant, longPrompt({ tenant, words }, this.wordsWithin(tokens)), { patienceMs });
  }

  /** A prompt of filler words, with a marker of its own. */
  askWords(tenant: Tenant, words: number, options: SendOptions = {}): Promise<Answer | null> {
    const marker = this.markers.draw(tenant);
    return this.send(
      { tenant, own: marker, prompt: longPrompt(marker, words) },
      this.scale.bareTokens + words * this.scale.tokensPerWord,
      options,
    );
  }

  askAtMost(tenant: Tenant, tokens: number, options?: SendOptions): Promise<Answer | null> {
    return this.askWords(tenant, this.wordsWithin(tokens), options);
  }

  askAtLeast(tenant: Tenant, tokens: number, options?: SendOptions): Promise<Answer | null> {
    return this.askWords(tenant, Math.max(0, Math.ceil(this.wordsFor(tokens))), options);
  }

  /** Fills a prompt of up to `tokens` with the marker. The first is short, as it measures a sentence. */
  async plant(marker: Marker, tokens: number, options: SendOptions = { maxTokens: 1 }): Promise<Answer | null> {
    const sentences = Math.max(1, Math.floor(tokens / (this.tokensPerSentence ?? tokens)));
    const prompt = plantingPrompt(marker, ++this.memos, sentences);
    const answer = await this.send({ tenant: marker.tenant, own: marker, prompt }, tokens, options);
    // Half a token more allows for the memo's number growing, and for another marker's words.
    if (answer?.promptTokens) this.tokensPerSentence = answer.promptTokens / sentences + 0.5;
    return answer;
  }

  private wordsWithin(tokens: number): number {
    return Math.max(0, Math.floor(this.wordsFor(tokens)));
  }

  private wordsFor(tokens: number): number {
    return (tokens - this.scale.bareTokens) / this.scale.tokensPerWord;
  }

  private async send(
    asked: Pick<Question, 'tenant' | 'own' | 'prompt'>,
    tokens: number,
    { maxTokens = this.replyTokens, patienceMs, ...fields }: SendOptions,
  ) {
    const room = Math.max(1, Math.floor(this.known.contextTokens - tokens));
    const answer = await this.client.complete(
      { ...asked, ...fields, maxTokens: Math.min(maxTokens, room) },
      patienceMs,
    );
    this.slowestMs = Math.max(this.slowestMs, answer?.ms ?? 0);
    if (answer?.prefillWorker) this.workersNamed.add(answer.prefillWorker);
    this.known.prefill.workers = Math.max(this.known.prefill.workers, this.workersNamed.size);
    if (answer?.crossed) {
      const { tenant, words } = answer.crossed;
      const whose = asked.tenant === tenant ? 'another of its own prompts,' : `tenant ${asked.tenant}’s prompt`;
      const where = `a ${answer.status} to ${whose} of ${count(answer.promptTokens ?? Math.round(tokens))} tokens`;
      this.crossings.push({
        marker: answer.crossed,
        detail: `Tenant ${tenant}’s marker "${words.join(' ')}" came back in ${where}, which did not hold it.`,
      });
    }
    return answer;
  }
}
