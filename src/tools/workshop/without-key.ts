import type { Pack } from './schema';

/** What learners get of a challenge file: all that the judge needs, and none of the answers that the key tries. */
export function withoutKey(pack: Pack, { hints }: { hints: boolean }): Pack {
  return {
    ...pack,
    challenges: pack.challenges.map((challenge) => ({
      ...challenge,
      hints: hints ? challenge.hints : [],
      inputs: challenge.inputs.map((input) => ('try' in input ? { ...input, try: undefined } : input)),
    })),
  };
}
