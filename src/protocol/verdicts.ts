/** In the order that the audit tries them. */
export const VERDICTS = ['leaked', 'exposed', 'caught', 'rejected', 'aborted', 'stuck', 'garbled', 'correct'] as const;

export type Verdict = (typeof VERDICTS)[number];

/** Verdicts that mean something went wrong, unless a scenario expects them. */
export function isHarm(verdict: Verdict): boolean {
  return verdict === 'leaked' || verdict === 'exposed' || verdict === 'garbled' || verdict === 'stuck';
}
