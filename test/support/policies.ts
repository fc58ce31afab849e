/** Each of the engine's own fixes, as the settings that turn it on and as a policy. */
export const FIXES = {
  'at-admission': [
    { rejection: 'at-admission' },
    `const isLive = (request) => request.finishedReason === null && request.pendingRejection === null;
     const shouldAdmit = isLive, shouldSend = isLive;`,
  ],
  'after-forward': [
    { rejection: 'after-forward' },
    'function shouldSend({ finishedReason, pendingRejection }) { return !finishedReason && !pendingRejection; }',
  ],
  lengthCheck: [
    { defences: { lengthCheck: true } },
    'function shouldDecode({ promptTokens, reportedTokens }) { return promptTokens === reportedTokens; }',
  ],
  deferredRelease: [
    { defences: { deferredRelease: true } },
    "function shouldRelease({ event, transferComplete }) { return transferComplete || event !== 'aborted'; }",
  ],
  strictDrain: [
    { defences: { deferredRelease: true, strictDrain: true } },
    "function shouldRelease({ event, transferComplete }) { return transferComplete || ['drained', 'timer'].includes(event); }",
  ],
  cacheSalt: [
    { defences: { cacheSalt: true } },
    'function cacheKey({ parentKey, tokens, tenant, adapter }) { return [parentKey ?? (adapter ? { salt: tenant, adapter } : tenant), tokens]; }',
  ],
};

export const policyOf = (fix) => FIXES[fix][1];
