// The four checks of the marker test, in the order that they run.
import { count, plural } from '../../base/format';
import { type Client, type HttpReply, Interrupted } from './client';
import { type Account, longPrompt, type Marker, type Markers, plantingPrompt } from './markers';
import { limitsOf, type Sizes } from './sizes';

export type ProbeOutcome = 'pass' | 'fail' | 'inconclusive';
export type Conclusion = [ProbeOutcome, detail: string];

const REPLY_TOKENS = 24;
const CALIBRATION_WORDS = 16;
const PLANTS = { usual: 48, most: 140, poolsFull: 1.5 };
/** With decode's pool unknown, this many contexts stand in for it. */
const ASSUMED_DECODE_CONTEXTS = 2;
/** When to hang up, as parts of the time that the same prompt took to its first token. */
const ABORT_MOMENTS = [0.2, 0.4, 0.6, 0.8, 0.95];
const REQUESTS_AFTER_ABORT = 2;
/** SGLang needs about a page of room under its limit, so a prompt that must be served stays this far below it. */
const HEADROOM = { part: 0.02, mostTokens: 512 };

export class MarkerTest {
  readonly crossings: { marker: Marker; detail: string }[] = [];
  private readonly limits: ReturnType<typeof limitsOf>;
  /** The longest prompt that both sides surely serve. */
  private readonly longestServed: number;
  /** How many tokens a long prompt has: this many, and so many more for each word of filler. */
  private scale = { bareTokens: 0, tokensPerWord: 1 };

  constructor(
    private readonly client: Client,
    private readonly markers: Markers,
    private readonly sizes: Sizes,
  ) {
    this.limits = limitsOf(sizes);
    const longest = Math.min(this.limits.prefill, this.limits.decode) - 1;
    this.longestServed = longest - Math.min(HEADROOM.mostTokens, Math.floor(HEADROOM.part * longest));
  }

  /** A missing marker means something only if the model repeats markers at all. This also measures its tokenizer. */
  async control(): Promise<Conclusion> {
    const tokens: number[] = [];
    for (const [tenant, words] of [
      ['A', 0],
      ['B', CALIBRATION_WORDS],
    ] as const) {
      const { status, echoed, promptTokens } = await this.ask(tenant, longPrompt, words);
      if (status !== 200)
        throw new Interrupted(`A short request to /v1/completions as tenant ${tenant} got a ${status}.`);
      if (!echoed)
        throw new Interrupted(
          'The model did not repeat the marker in a short prompt, so its replies cannot be judged.',
        );
      if (!promptTokens) throw new Interrupted('Replies have no usage.prompt_tokens, so lengths cannot be aimed.');
      tokens.push(promptTokens);
    }
    const [bareTokens = 0, padded = 0] = tokens;
    if (padded - bareTokens < CALIBRATION_WORDS / 2)
      throw new Interrupted('usage.prompt_tokens does not follow the prompt’s length.');
    this.scale = { bareTokens, tokensPerWord: Math.max(1, Math.round((padded - bareTokens) / CALIBRATION_WORDS)) };
    return ['pass', 'Both tenants’ short prompts got their own markers back.'];
  }

  /** A pool hands out stale pages only once it has wrapped. */
  readonly wrap = async (): Promise<Conclusion> => {
    const { contextTokens, prefillPoolTokens, decodePoolTokens } = this.sizes;
    const poolTokens = Math.max(
      decodePoolTokens ?? ASSUMED_DECODE_CONTEXTS * contextTokens,
      Math.min(prefillPoolTokens, contextTokens),
    );
    const wanted = PLANTS.poolsFull * poolTokens;
    const words = this.wordsFor(Math.min(wanted / PLANTS.usual, 0.8 * this.longestServed));
    let [planted, tokens] = [0, 0];
    while (tokens < wanted && planted < PLANTS.most) {
      const { status, promptTokens = 0 } = await this.ask('A', plantingPrompt, words, 1);
      if (status !== 200) throw new Interrupted(`Planting a marker got a ${status}.`);
      [planted, tokens] = [planted + 1, tokens + promptTokens];
    }
    const detail = `Tenant A planted ${plural(planted, 'marker')} in ${count(tokens)} tokens, for a pool of ${count(poolTokens)}${decodePoolTokens ? '' : ' (assumed)'}.`;
    return tokens >= poolTokens ? ['pass', detail] : ['inconclusive', `${detail} The request budget cannot wrap it.`];
  };

  readonly overLength = async (): Promise<Conclusion> => {
    const [from, to] = [this.limits.prefill, this.limits.decode - 1];
    const roomy = Math.max(from, Math.min(to, this.sizes.contextTokens - REPLY_TOKENS));
    const lengths = from <= to ? [...new Set([roomy, Math.floor((from + roomy) / 2), from])] : [];
    const over: (HttpReply & { tokens: number })[] = [];
    for (const tokens of lengths) over.push({ tokens, ...(await this.askLong(tokens, Math.ceil)) });
    // Last, so that it does not overwrite the markers. It shows that the 400s above begin at prefill's limit.
    const under = { tokens: this.longestServed, ...(await this.askLong(this.longestServed, Math.floor)) };
    const ignored = [...over, under].find(({ status, echoed }) => status === 200 && !echoed);
    if (ignored) return ['fail', `A prompt of ${count(ignored.tokens)} tokens got a 200 that ignores its own content.`];
    const odd = over.find(({ status }) => status !== 400);
    const unreached = (why: string): Conclusion => ['inconclusive', `Prefill’s rejection was never reached: ${why}.`];
    if (lengths.length === 0) {
      const fits = this.sizes.prefillPoolTokens >= this.sizes.contextTokens;
      return unreached(
        `${fits ? 'its pool holds the whole context' : 'decode rejects every length that it does'}. An engine with the bug would look the same. Start prefill with a smaller pool (--max-total-tokens) and probe again`,
      );
    }
    if (odd?.status === 200)
      return unreached(
        `a prompt of ${count(odd.tokens)} tokens was served, so prefill’s pool is not ${count(this.sizes.prefillPoolTokens)}`,
      );
    if (odd)
      return [
        'inconclusive',
        `A prompt of ${count(odd.tokens)} tokens got a ${odd.status}, and not prefill’s 400. Something else stopped it.`,
      ];
    if (under.status !== 200)
      return unreached(`a prompt of ${count(under.tokens)} tokens, under its limit, got a ${under.status} too`);
    return [
      'pass',
      `A prompt of ${count(under.tokens)} tokens was served, and ${plural(over.length, 'prompt')} of ${count(from)} to ${count(roomy)} got a 400.`,
    ];
  };

  /** Tenant B hangs up around the handoff, and tenant A at once asks for the pages that B may still be writing to. */
  readonly aborts = async (): Promise<Conclusion> => {
    const words = this.wordsFor(0.8 * this.longestServed);
    const { ms } = await this.ask('B', plantingPrompt, words, 1);
    let [aborted, wrong] = [0, 0];
    for (const moment of ABORT_MOMENTS) {
      const marker = this.markers.draw('B');
      const room = Math.min(REPLY_TOKENS, this.sizes.contextTokens - this.longestServed);
      if (await this.client.abandon(marker, plantingPrompt(marker, words), room, moment * ms)) aborted++;
      for (let asked = 0; asked < REQUESTS_AFTER_ABORT; asked++) {
        const { status, echoed } = await this.ask('A', longPrompt, this.wordsFor(0.5 * this.longestServed));
        if (status !== 200 || !echoed) wrong++;
      }
    }
    if (wrong > 0)
      return [
        'inconclusive',
        `After an abort, ${plural(wrong, 'request')} of tenant A failed or got a wrong answer, though no marker crossed.`,
      ];
    if (aborted === 0) return ['pass', 'Every reply came too quickly to abort, so no race was tried.'];
    return ['pass', `Tenant B aborted ${plural(aborted, 'request')}, and tenant A’s next replies were its own.`];
  };

  private wordsFor(tokens: number, round = Math.floor): number {
    return Math.max(0, round((tokens - this.scale.bareTokens) / this.scale.tokensPerWord));
  }

  private askLong(tokens: number, round: (value: number) => number): Promise<HttpReply> {
    return this.ask('B', longPrompt, this.wordsFor(tokens, round));
  }

  private async ask(
    tenant: Account,
    prompt: typeof longPrompt,
    words: number,
    maxTokens = REPLY_TOKENS,
  ): Promise<HttpReply> {
    const marker = this.markers.draw(tenant);
    const tokens = this.scale.bareTokens + words * this.scale.tokensPerWord;
    const room = Math.max(1, this.sizes.contextTokens - tokens);
    const reply = await this.client.complete(marker, prompt(marker, words), Math.min(maxTokens, room));
    if (reply.crossed) {
      const prompted = `a ${reply.status} to tenant ${tenant}’s prompt of ${count(reply.promptTokens ?? tokens)} tokens`;
      this.crossings.push({
        marker: reply.crossed,
        detail: `Tenant ${reply.crossed.tenant}’s marker "${reply.crossed.words.join(' ')}" came back in ${prompted}.`,
      });
    }
    return reply;
  }
}
