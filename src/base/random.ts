import { mersenne } from 'pure-rand/generator/mersenne';

/** Gives a whole number from 0 up to, but not including, its argument. */
export type Random = (below: number) => number;

/** Each `stream` is independent, so that editing one request does not change another's filler. */
export function seededRandom(seed: number, stream: number): Random {
  const generator = mersenne(Math.imul(seed, 0x9e3779b1) ^ stream);
  return (below) => (generator.next() >>> 0) % below;
}

export function pick<T>(random: Random, choices: ArrayLike<T>): T {
  return choices[random(choices.length)] as T;
}

/** Letters and digits that are hard to mistake for one another. */
export function randomCode(random: Random, length: number): string {
  return Array.from({ length }, () => pick(random, 'ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnpqrstuvwxyz23456789')).join(
    '',
  );
}
