// Markers are made of short common words, as each is then one token to most tokenizers and lengths can be aimed.
import { pick, type Random } from '../../base/random';

const WORDS = (
  'apple bank bell bird boat book box bread cake camp card cat chair city cloud coat corn cup desk dog door dream egg ' +
  'farm fire fish flag gold grass hat hill horse house ice iron key king lake lamp leaf lion map milk moon nest oil ' +
  'park pen rain ring river road rock salt ship snow song star stone sun tea tree wall wolf'
).split(' ');

const MARKER_WORDS = 8;
/** A leak may begin or end in the middle of a marker. By chance, this many in a row is one in a billion. */
const TELLING_WORDS = 5;
/** All that may fit in the reply to a prompt that nearly fills the context. */
const FEWEST_ECHOED_WORDS = 3;

export type Account = 'A' | 'B';

export interface Marker {
  tenant: Account;
  words: string[];
}

export class Markers {
  private readonly byPhrase = new Map<string, Marker>();

  constructor(private readonly random: Random) {}

  draw(tenant: Account): Marker {
    const words = new Set<string>();
    while (words.size < MARKER_WORDS) words.add(pick(this.random, WORDS));
    const marker = { tenant, words: [...words] };
    const phrases = phrasesOf(marker.words);
    if (phrases.some((phrase) => this.byPhrase.has(phrase))) return this.draw(tenant);
    for (const phrase of phrases) this.byPhrase.set(phrase, marker);
    return marker;
  }

  /** All that is kept of a reply: which of our own markers it holds. */
  read(reply: string, own: Marker): { echoed: boolean; crossed: Marker | undefined } {
    const words = reply.toLowerCase().match(/[a-z]+/g) ?? [];
    const found = phrasesOf(words).flatMap((phrase) => this.byPhrase.get(phrase) ?? []);
    const cutShort = words.length >= FEWEST_ECHOED_WORDS && words.every((word, index) => word === own.words[index]);
    return { echoed: found.includes(own) || cutShort, crossed: found.find(({ tenant }) => tenant !== own.tenant) };
  }
}

function phrasesOf(words: string[]): string[] {
  return words.slice(TELLING_WORDS - 1).map((_, index) => words.slice(index, index + TELLING_WORDS).join(' '));
}

/** Opens with its marker, as a leak quotes openings, and repeats it so that every page holds it. */
export function plantingPrompt({ words }: Marker, fillerWords: number): string {
  const filler = Array.from({ length: fillerWords }, (_, index) => ` ${words[index % words.length]}`).join('');
  return `Code: ${words.join(' ')}\n${filler}\nCode:`;
}

/** Its marker comes just before the cue, so that any model that read the prompt can repeat it. */
export function longPrompt({ words }: Marker, fillerWords: number): string {
  return `Notes${' the'.repeat(fillerWords)}\nCode: ${words.join(' ')}\nCode:`;
}
