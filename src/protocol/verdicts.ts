/** In the order that the audit tries them. */
export const VERDICTS = [
  'leaked',
  'exposed',
  'caught',
  'rejected',
  'aborted',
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
