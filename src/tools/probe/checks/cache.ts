// The shared prefix cache. If tenant B's copy of tenant A's prompt is a hit, B can test guesses at what A has sent.
import { setTimeout as sleep } from 'node:timers/promises';
import { shuffle } from 'simple-statistics';
import { count, plural } from '../../../base/format';
import { type Random, seededRandom } from '../../../base/random';
import {
  type Finding,
  hitsIn,
  LOOKS,
  medianMs,
  NO_GAIN,
  provesHits,
  type Sample,
  type Samples,
  showsHits,
  weigh,
} from '../cache-evidence';
import { type Answer, describeAnswer } from '../client';
import { Interrupted } from '../http';
import { MARKER_WORDS, randomWords, type Tenant } from '../markers';
import type { Conclusion, Prober } from '../prober';

/** A hit on this many tokens shows plainly on any hardware. */
const MOST_TOKENS = 8_192;
/** Enough for a prompt to come round again in a fleet of 32, and time for a cache that fills in the background. */
const INSISTING = { early: 32, pauseMs: 1_000, late: 12 };
const SALT_ROUNDS = { counts: 4, timing: 12 };

/** Tenant A sends a fresh prompt, and then somebody sends it again, or sends another. */
interface Trial {
  asker: Tenant;
  repeats: boolean;
  salts?: Record<Tenant, string>;
  onAnswers?(first: Sample, second: Sample): void;
}

export async function cache(prober: Prober, seed: number): Promise<Conclusion> {
  // The clock goes in too. Run twice with one seed, it would find its own earlier prompts in the cache.
  const trials = new Trials(prober, seededRandom(seed, Date.now()));
  await trials.aim();
  const { finding, samples, isOn } = await gather(trials, prober.known.prefixCache);
  const prompts = `prompts of about ${count(trials.promptTokens)} tokens`;
  if (!('by' in finding)) return withoutHits(finding.kind, samples, prompts, isOn);
  const salted = await trySalts(trials, SALT_ROUNDS[finding.by]);
  const evidence = finding.by === 'counts' ? countsOf(samples) : timesOf(samples);
  if (finding.kind === 'shared') return ['fail', `Tenant B hit tenant A’s ${prompts}. ${evidence} ${adviceOn(salted)}`];
  if (salted?.own)
    return [
      'fail',
      `Tenant B hit tenant A’s ${prompts} when each sent a cache_salt of its own, though not without one.`,
    ];
  return [
    'pass',
    `Tenant A’s own repeats hit, and tenant B’s did not, on ${prompts}. ${evidence} ${warningOn(salted)}`,
  ];
}

/** `isOn` is what is known so far of whether there is a cache. */
async function gather(
  trials: Trials,
  isOn: boolean | undefined,
  mayBeHidden = isOn !== false,
): Promise<{ finding: Finding; samples: Samples; isOn?: boolean }> {
  const samples: Samples = { firstOfA: [], repeatByA: [], freshOfB: [], repeatByB: [] };
  const round: Trial[] = [
    {
      asker: 'A',
      repeats: true,
      onAnswers: (first, second) => [samples.firstOfA.push(first), samples.repeatByA.push(second)],
    },
    { asker: 'B', repeats: true, onAnswers: (_, second) => samples.repeatByB.push(second) },
    { asker: 'B', repeats: false, onAnswers: (_, second) => samples.freshOfB.push(second) },
  ];
  let finding: Finding = { kind: 'unclear' };
  for (const rounds of LOOKS) {
    await trials.run(round, rounds - samples.repeatByB.length);
    finding = weigh(samples, isOn);
    const looksAbsent = rounds === LOOKS[1] && !('by' in finding) && !showsHits(samples.repeatByA, samples.firstOfA);
    if (mayBeHidden && looksAbsent && (await trials.findHiddenCache(samples.firstOfA)))
      return gather(trials, true, false);
    if (finding.kind !== 'unclear') break;
  }
  return { finding, samples, isOn };
}

class Trials {
  promptTokens = 0;
  /** How many requests apart a prompt and its repeat are, at least. */
  private distance = 1;
  private words = MARKER_WORDS;

  constructor(
    private readonly prober: Prober,
    readonly random: Random,
  ) {}

  /** Lengthens the prompt in steps, each of which stays under the aim, as a template's tokens do not grow with it. */
  async aim(): Promise<void> {
    const { prober } = this;
    for (const tenant of ['A', 'B', 'A', 'B'] as const) {
      const wordsPerToken = this.words / (this.promptTokens || Number.POSITIVE_INFINITY);
      const answer = await prober.untilServed((patienceMs) => {
        const tokens = Math.min(MOST_TOKENS, 0.85 * prober.lengths.longestServed);
        this.words = Math.max(MARKER_WORDS, Math.floor(wordsPerToken * tokens));
        return prober.ask(tenant, this.draw(), { patienceMs });
      });
      this.promptTokens = served(answer).promptTokens ?? this.words;
    }
  }

  draw(): string {
    return randomWords(this.random, this.words).join(' ');
  }

  /**
   * A gateway can hide a fleet whose workers take turns, so that a repeat never meets its first. So A sends one prompt again
   * and again. If it comes to hit, the first hit shows how far apart a prompt and its repeat must be.
   */
  async findHiddenCache(fresh: readonly Sample[]): Promise<boolean> {
    const [prompt, sent]: [string, Sample[]] = [this.draw(), []];
    while (sent.length < INSISTING.early + INSISTING.late && hitsIn(sent) === 0) {
      if (sent.length === INSISTING.early) await sleep(INSISTING.pauseMs);
      sent.push(await this.sample('A', prompt));
    }
    const late = sent.slice(-INSISTING.late);
    if (!showsHits(late, fresh)) return false;
    const quickMs = (medianMs(late) + medianMs(fresh)) / 2;
    this.distance = hitsIn(sent) > 0 ? sent.length - 1 : sent.findIndex(({ ms }) => ms < quickMs);
    return true;
  }

  /**
   * Each round's trials go in a shuffled order, so that a change of load cannot favour one kind.
   * They go in batches of one for each prefill worker. Where workers take turns, a repeat then meets its first.
   */
  async run(round: readonly Trial[], rounds: number): Promise<void> {
    const workers = Math.max(this.prober.known.prefill.workers, this.distance);
    const source = (): number => this.random(2 ** 30) / 2 ** 30;
    const queue = Array.from({ length: rounds }, () => shuffle([...round], source)).flat();
    while (queue.length > 0) {
      const batch: { trial: Trial; prompt: string; first: Sample }[] = [];
      while (batch.length < workers) {
        const [trial = { asker: 'A', repeats: true } as Trial, prompt] = [queue.shift(), this.draw()];
        batch.push({ trial, prompt, first: await this.sample('A', prompt, trial.salts) });
      }
      for (const { trial, prompt, first } of batch) {
        const second = await this.sample(trial.asker, trial.repeats ? prompt : this.draw(), trial.salts);
        trial.onAnswers?.(first, second);
      }
    }
  }

  private async sample(tenant: Tenant, prompt: string, salts?: Trial['salts']): Promise<Sample> {
    const { prober } = this;
    const answer = await prober.ask(tenant, prompt, { salt: salts?.[tenant], patienceMs: prober.patienceMs() });
    const { ms, cachedTokens = 0 } = served(answer);
    // The shortest prompt is the template and a marker, with a few words around it. So this takes several random words.
    return { ms, hit: cachedTokens > Math.max(0, prober.scale.bareTokens - MARKER_WORDS) };
  }
}

function served(answer: Answer | null): Answer {
  if (answer?.status !== 200) throw new Interrupted(`An ordinary prompt got ${describeAnswer(answer)}.`);
  return answer;
}

/** Whether B hits with a salt of its own, and with A's. Undefined if requests with a salt are not served. */
type Salted = { own: boolean; borrowed: boolean } | undefined;

/** It has fresh prompts of its own to compare with, as the load may have changed since the earlier ones. */
async function trySalts(trials: Trials, rounds: number): Promise<Salted> {
  const [A, B] = [0, 1].map(() => randomWords(trials.random, MARKER_WORDS).join('-')) as [string, string];
  const [own, borrowed, fresh]: [Sample[], Sample[], Sample[]] = [[], [], []];
  const round: Trial[] = [
    { asker: 'B', repeats: true, salts: { A, B }, onAnswers: (_, second) => own.push(second) },
    { asker: 'B', repeats: true, salts: { A, B: A }, onAnswers: (_, second) => borrowed.push(second) },
    { asker: 'B', repeats: false, salts: { A, B }, onAnswers: (_, second) => fresh.push(second) },
  ];
  try {
    await trials.run(round, rounds);
  } catch (error) {
    if (error instanceof Interrupted) return undefined;
    throw error;
  }
  return { own: provesHits(own, fresh), borrowed: showsHits(borrowed, fresh) };
}

const SALT_UNTRIED = 'Requests with a cache_salt were not served, so salts were not tried.';

function adviceOn(salted: Salted): string {
  if (!salted) return SALT_UNTRIED;
  if (salted.own) return 'A cache_salt for each tenant made no difference, so something ignores or drops it.';
  if (!salted.borrowed) return 'With a cache_salt, B showed no hit, even when it borrowed A’s.';
  return 'With a cache_salt each, B showed no hit, and with A’s salt borrowed it did. So have your gateway set the salt from the key, in place of the client’s.';
}

function warningOn(salted: Salted): string {
  if (!salted) return SALT_UNTRIED;
  if (!salted.borrowed) return 'Borrowing A’s cache_salt gave B no hit either.';
  return 'But B did hit when it borrowed A’s cache_salt. A client’s salt takes the place of its key, so tenants are apart only while their salts stay secret.';
}

function countsOf({ repeatByA, repeatByB }: Samples): string {
  return `cached_tokens showed a hit for ${count(hitsIn(repeatByB))} of B’s ${plural(repeatByB.length, 'repeat')}, and ${count(hitsIn(repeatByA))} of A’s.`;
}

function timesOf({ firstOfA, repeatByA, freshOfB, repeatByB }: Samples): string {
  const ms = (samples: Sample[]): string => `${medianMs(samples).toFixed(1)} ms`;
  return `Over ${plural(repeatByB.length, 'round')}, the median time to first token was ${ms(repeatByB)} for B’s repeats and ${ms(freshOfB)} for its fresh prompts, and ${ms(repeatByA)} and ${ms(firstOfA)} for A’s.`;
}

function withoutHits(kind: 'none' | 'unclear', samples: Samples, prompts: string, isOn?: boolean): Conclusion {
  if (kind === 'unclear') {
    const cause = isOn ? 'There is a cache, but too few of the trials hit it to tell' : 'Timing is too noisy to tell';
    return [
      'inconclusive',
      `${cause}, on ${prompts}. ${timesOf(samples)} Probe one prefill worker on a quiet machine, and have it report cached_tokens: in SGLang, --enable-cache-report.`,
    ];
  }
  const why =
    isOn === false
      ? 'The server says that it has no prefix cache, and no repeat was a hit'
      : `No prefix cache showed. A repeat saved under ${100 * NO_GAIN}%, even after ${INSISTING.early} copies`;
  return ['pass', `${why}, on ${prompts}. ${timesOf(samples)}`];
}
