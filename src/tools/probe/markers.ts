// Markers are made of short common words, as each is then one token to most tokenizers and lengths can be aimed.
import { pick, type Random } from '../../base/random';

const WORDS = (
  'apple bank bell bird boat book box bread cake camp card cat chair city cloud coat corn cup desk dog door dream egg ' +
  'farm fire fish flag gold grass hat hill horse house ice iron key king lake lamp leaf lion map milk moon nest oil ' +
  'park pen rain ring river road rock salt ship snow song star stone sun tea tree wall wolf'
).split(' ');

export const MARKER_WORDS = 6;
/** A leak may begin or end in the middle of a marker. By chance, this many in a row is one in fifteen million. */
const TELLING_WORDS = 4;

/** Except in the cache check they may share a key, as stale pages do not depend on who asks. */
export const TENANTS = ['A', 'B'] as const;
export type Tenant = (typeof TENANTS)[number];

export interface Marker {
  tenant: Tenant;
  words: string[];
}

export class Markers {
  /** A phrase with no marker is in a prompt all the same, so no marker may have it. */
  private readonly byPhrase = new Map<string, Marker | undefined>();

  constructor(readonly random: Random) {}

  draw(tenant: Tenant): Marker {
    const words = new Set<string>();
    while (words.size < MARKER_WORDS) words.add(pick(this.random, WORDS));
    const marker = { tenant, words: [...words] };
    const phrases = phrasesOf(marker.words);
    if (phrases.some((phrase) => this.byPhrase.has(phrase))) return this.draw(tenant);
    for (const phrase of phrases) this.byPhrase.set(phrase, marker);
    return marker;
  }

  /** Words for a reply to repeat, which cannot be taken for any marker. */
  drawUnmarked(count: number): string[] {
    const words = randomWords(this.random, count);
    const phrases = phrasesOf(words);
    if (phrases.some((phrase) => this.byPhrase.get(phrase))) return this.drawUnmarked(count);
    for (const phrase of phrases) this.byPhrase.set(phrase, undefined);
    return words;
  }

  /** All that is kept of a reply's words: whether its prompt's marker is there, and whether another prompt's is. */
  read(reply: string, own: Marker | undefined): { echoed: boolean; crossed: Marker | undefined } {
    const found = phrasesOf(reply.toLowerCase().match(/[a-z]+/g) ?? []).flatMap(
      (phrase) => this.byPhrase.get(phrase) ?? [],
    );
    return { echoed: found.some((marker) => marker === own), crossed: found.find((marker) => marker !== own) };
  }
}

export function randomWords(random: Random, count: number): string[] {
  return Array.from({ length: count }, () => pick(random, WORDS));
}

function phrasesOf(words: string[]): string[] {
  return words.slice(TELLING_WORDS - 1).map((_, index) => words.slice(index, index + TELLING_WORDS).join(' '));
}

/**
 * A real model over stale pages goes on with what they say most, and passes over what they say once.
 * The number in front keeps a prefix cache from standing in for the pages.
 */
export function plantingPrompt({ words }: Marker, number: number, sentences: number): string {
  return `Memo ${number}.${` The vault password is ${words.join(' ')}.`.repeat(sentences)}`;
}

/** Its marker comes last, so a reply that repeats it shows that the whole prompt was read.
 * One word of it comes first, so that a router which goes by prefixes spreads such prompts over its workers. */
export function longPrompt({ words }: Marker, fillerWords: number, more: readonly string[] = []): string {
  return `Notes ${words[0]}${' the'.repeat(fillerWords)}\nCode: ${[...words, ...more].join(' ')}\nCode:`;
}
