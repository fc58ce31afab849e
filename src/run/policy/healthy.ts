import type { Decision, OwnPolicy, Policy } from '../../engine/policy';

/** What each decision is given for a request with nothing wrong. */
export const HEALTHY: { [Name in Decision]: Parameters<Policy[Name]>[0] } = {
  shouldAdmit: { finishedReason: null, pendingRejection: null, promptTokens: 20 },
  shouldSend: { finishedReason: null, pendingRejection: null, promptTokens: 20 },
  shouldDecode: { promptTokens: 20, reportedTokens: 20, pagesReserved: 3, pagesReported: 3 },
  shouldRelease: { event: 'finished', transferComplete: true },
  cacheKey: { parentKey: null, tokens: [0, 11, 12, 13, 14, 15, 16, 17], tenant: 'clinic', adapter: null },
};

export function whichRefusesHealthy(policy: OwnPolicy): Decision | undefined {
  const gates = ['shouldAdmit', 'shouldSend', 'shouldDecode'] as const;
  return gates.find((name) => policy[name]?.(HEALTHY[name] as never) === false);
}
