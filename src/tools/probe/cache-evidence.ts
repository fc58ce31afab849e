// What the cache check's samples show: by the server's own count of cached tokens, or else by time to first token.
import { median, wilcoxonRankSum } from 'simple-statistics';

/** One long prompt's answer. */
export interface Sample {
  ms: number;
  /** The server counted so many tokens as cached that they cannot all be its chat template. */
  hit: boolean;
}

/** Each kind of repeat, beside fresh prompts from the same key, as two keys may be served at different speeds. */
export interface Samples {
  firstOfA: Sample[];
  repeatByA: Sample[];
  freshOfB: Sample[];
  repeatByB: Sample[];
}

export type Finding = { kind: 'shared' | 'separate'; by: 'counts' | 'timing' } | { kind: 'none' | 'unclear' };

/** The evidence is weighed after this many rounds. The first is too few for anything but a counted hit. */
export const LOOKS = [2, 12, 24, 40];

/** Standard scores. A failure's is 1 in 3,000 by chance, so the three looks at timing come to 1 in 1,000. */
const Z = { fails: 3.41, shows: 3.1, hints: 2 };
/** Were the cache shared, each of these hits was as likely to be B's. */
const TELLING_HITS = 8;
/** With no cache, a repeat is shown to save less than this part of a fresh prompt's time. */
export const NO_GAIN = 0.1;
/** It takes this many rounds for a smaller gain than that to show. */
const ROUNDS_FOR_NO_GAIN = 24;

export const hitsIn = (samples: readonly Sample[]): number => samples.filter(({ hit }) => hit).length;
export const medianMs = (samples: readonly Sample[]): number => median(samples.map(({ ms }) => ms));

/** `saysOn` is the server's own word on whether it has a cache. */
export function weigh(samples: Samples, saysOn: boolean | undefined): Finding {
  const { firstOfA, repeatByA, freshOfB, repeatByB } = samples;
  // A count that calls new words cached means nothing.
  const counted = hitsIn(firstOfA) + hitsIn(freshOfB) === 0;
  const ownHits = counted ? hitsIn(repeatByA) : 0;
  if (counted && hitsIn(repeatByB) > 0) return { kind: 'shared', by: 'counts' };

  const [gainOfA, gainOfB] = [quicker(repeatByA, firstOfA), quicker(repeatByB, freshOfB)];
  if (gainOfB > Z.fails) return { kind: 'shared', by: 'timing' };
  if (gainOfB > Z.hints || repeatByB.length < TELLING_HITS) return { kind: 'unclear' };
  if (ownHits >= TELLING_HITS) return { kind: 'separate', by: 'counts' };
  if (gainOfA > Z.shows && savesUnder(repeatByB, freshOfB, (medianMs(firstOfA) - medianMs(repeatByA)) / 2))
    return { kind: 'separate', by: 'timing' };

  if (saysOn || ownHits > 0 || gainOfA > Z.hints) return { kind: 'unclear' };
  const gainsNothing = (repeats: Sample[], fresh: Sample[]): boolean =>
    repeats.length >= ROUNDS_FOR_NO_GAIN && savesUnder(repeats, fresh, NO_GAIN * medianMs(fresh));
  const isNone = saysOn === false || (gainsNothing(repeatByA, firstOfA) && gainsNothing(repeatByB, freshOfB));
  return { kind: isNone ? 'none' : 'unclear' };
}

/** Enough to fail the check on. */
export function provesHits(repeats: readonly Sample[], fresh: readonly Sample[]): boolean {
  return (hitsIn(repeats) > 0 && hitsIn(fresh) === 0) || quicker(repeats, fresh) > Z.fails;
}

/** Enough to say so, or to look further. */
export function showsHits(repeats: readonly Sample[], fresh: readonly Sample[]): boolean {
  return hitsIn(repeats) > 0 || quicker(repeats, fresh) > Z.shows;
}

/** No single repeat may save that much either, as in a fleet only a few may reach the worker that has the prompt. */
function savesUnder(repeats: readonly Sample[], fresh: readonly Sample[], savedMs: number): boolean {
  const ifSaved = fresh.map(({ ms }) => ({ ms: ms - savedMs, hit: false }));
  const quickest = (samples: readonly Sample[]): number => Math.min(...samples.map(({ ms }) => ms));
  return quicker(ifSaved, repeats) > Z.shows && quickest(repeats) > quickest(ifSaved);
}

/** The Wilcoxon rank-sum test, as a standard score: above zero where `these` tend to be quicker than `those`. */
function quicker(these: readonly Sample[], those: readonly Sample[]): number {
  const [n, m] = [these.length, those.length];
  const rankSum = wilcoxonRankSum(
    these.map(({ ms }) => ms),
    those.map(({ ms }) => ms),
  );
  return ((n * (n + m + 1)) / 2 - rankSum) / Math.sqrt((n * m * (n + m + 1)) / 12);
}
