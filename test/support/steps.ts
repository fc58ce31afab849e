/** Each step of the story, and what each of its lanes must show. */
export const INCIDENT_STEPS = [
  ['notes', 'gets  7731-K'],
  ['pages', '7731-K1 in use, clinic'],
  ['freed', 'sk-demo-Q76 free, was payments'],
  ['handoff', '↓ 5 pages01234'],
  ['wire', '↑ 5 handles56789↓ 5 pages'],
  ['limit', 'Rejects it. Input is 136 tokens'],
  ['placeholder', 'Its copy of the prompt: 1 token▸'],
  ['admission', 'return request.finishedReason === null;'],
  ['handles', 'reserved 17 pages for law-firm, received 1'],
  ['attention', 'gets ▸Payments runbook. Production key: sk-demo-Q7f2xLm9'],
  ['fix', 'The placeholder runs', '&& request.pendingRejection === null'],
  ['verdict', 'HTTP 200', 'received 0, read none'],
  ['tests', 'It is garbled', 'HTTP 400'],
  ['outcome', 'Leaked: 21 tokens from payments', 'Rejected'],
  ['scale', 'reads the 10,938 bright ones'],
];

/** Whichever kind of picture the step has. */
export const lanesIn = (scene) => `.scene-${scene} :is(.lane, .lesson-lane, .night)`;

export const LATER_STEPS = [
  ['late-leaves', 'Page 0: zeros, free', '5 held, 29.9 s left'],
  ['late-lands', '5 pages overwritten', '1 under way'],
  ['late-hold', '1 aborted', '5 held, 29.8 s left'],
  ['late-stranded', 'Stuck', 'Correct'],
  ['late-timer', '1 leaking: note', '1 aborted'],
  ['late-drain', '5 pages overwritten', '1 caught'],
  ['late-zeroing', '4 pages wiped', 'Page 0: tokens of clinic'],
  ['freed-early', 'Page 0: left over from clinic, free', 'Page 0: left over from clinic, free'],
  ['freed-read', 'overwritten', 'stopped by'],
  ['freed-twice', 'overwritten', 'KV canary'],
  ['freed-lease', '5 offered', '5 offered'],
  ['freed-pull', 'sk-demo', '5 offered'],
  ['cache-shared', 'in the cache', 'in the cache'],
  ['cache-guess', '1 revealed', 'runs 25 tokens'],
  ['cache-salt', '1 revealed', 'partly cached'],
  ['cache-stale', 'reuses 32', 'runs 38 tokens'],
  ['cache-key', 'reuses 32', 'runs 39 tokens'],
  ['cache-adapter', 'reuses 24', 'runs 32 tokens'],
  ['host-store', 'has stored 4 pages', 'has stored 4 pages'],
  ['host-early', '1 leaking: again', 'partly cached'],
  ['host-salt', '1 revealed', 'runs 33 tokens'],
  ['node-fleet', '2 correct', '2 correct'],
  ['node-small', 'never sent', 'Rejected'],
  ['node-again', '1 leaked: long', '1 rejected'],
  ['node-check', 'Prefill-2', 'HTTP 400'],
];
