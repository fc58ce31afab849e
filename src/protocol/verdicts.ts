/** In the order that the audit tries them. */
export const VERDICTS = [
  'leaked',
  'exposed',
  'caught',
  'rejected',
  'aborted',
  'unsent',
  'stuck',
  'garbled',
  'revealed',
  'correct',
] as const;

export type Verdict = (typeof VERDICTS)[number];

const HARMS: ReadonlySet<Verdict> = new Set(['leaked', 'exposed', 'stuck', 'garbled', 'revealed']);

/** Verdicts that mean something went wrong, unless a scenario expects them. */
export function isHarm(verdict: Verdict): boolean {
  return HARMS.has(verdict);
}

/** Stored scenarios and challenges say `stuck` of every request with no answer, those that were never sent included. */
export function isVerdict(verdict: Verdict, wanted: Verdict | null): boolean {
  return verdict === wanted || (wanted === 'stuck' && verdict === 'unsent');
}
