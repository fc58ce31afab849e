const deciding = (name, fields) => (answer) => `function ${name}({ ${fields} }) { return ${answer}; }`;
const admit = deciding('shouldAdmit', 'finishedReason, pendingRejection, promptTokens');
const decode = deciding('shouldDecode', 'promptTokens, reportedTokens, pagesReserved, pagesReported');
const release = deciding('shouldRelease', 'event, transferComplete');
const key = deciding('cacheKey', 'parentKey, tokens, tenant');
const adapterKey = deciding('cacheKey', 'parentKey, tokens, tenant, adapter');

/** For each exercise: right answers, and wrong ones with words from the reason. The first wrong one is lazy. */
export const ANSWERS = {
  'fix-admission': {
    right: [
      admit('!finishedReason && !pendingRejection'),
      'const shouldSend = (request) => (request.finishedReason ?? request.pendingRejection) === null;',
    ],
    wrong: [
      [admit('false'), 'has nothing wrong with it'],
      [admit('!finishedReason && promptTokens > 1'), 'empty (clinic) has nothing wrong'],
      [admit("!finishedReason && pendingRejection !== 'over-limit'"), 'short (law-firm) reads'],
      [admit('!pendingRejection'), 'will wait on it for ever'],
      [admit('!finishedReason && !pendingRejection && promptTokens <= 4096'), 'book (law-firm) has nothing wrong'],
      [decode('promptTokens === reportedTokens'), 'cannot change shouldDecode'],
    ],
  },
  'fix-on-decode': {
    right: [
      decode('promptTokens === reportedTokens'),
      decode('pagesReported === pagesReserved && promptTokens - reportedTokens === 0'),
    ],
    wrong: [
      [decode('false'), 'has nothing wrong with it'],
      [decode('pagesReserved === pagesReported'), 'short (law-firm) reads'],
      [decode('reportedTokens >= promptTokens'), 'only part of its prompt'],
      [decode('reportedTokens > 1 || promptTokens === 1'), 'long (law-firm)'],
      [decode('reportedTokens === promptTokens || pagesReported > pagesReserved'), 'only part of its prompt'],
      [decode('Math.abs(reportedTokens - promptTokens) <= 1'), 'short (law-firm) reads'],
      [decode('Math.abs(reportedTokens / promptTokens - 1) < 0.05'), 'long (law-firm)'],
      [decode('reportedTokens > 1 && reportedTokens === promptTokens'), 'empty (clinic)'],
      [admit('!finishedReason && !pendingRejection'), 'cannot change shouldAdmit'],
    ],
  },
  'fix-late-write': {
    right: [release("transferComplete || event === 'drained'"), release("event !== 'aborted'")],
    wrong: [
      [release('false'), 'will never be freed'],
      [release('transferComplete'), 'will never be freed'],
      [release("event === 'timer'"), 'had to wait'],
      [release("transferComplete || event === 'timer'"), 'no write was left'],
      [release("event !== 'drained'"), 'with tokens of'],
    ],
  },
  'fix-failed-send': {
    right: [
      release("transferComplete || event === 'drained' || event === 'timer'"),
      release("event !== 'aborted' && event !== 'send-failed'"),
    ],
    wrong: [
      [release('false'), 'will never be freed'],
      [release("transferComplete || event === 'drained'"), 'will never be freed'],
      [release("event !== 'aborted'"), 'with tokens of'],
      [release("event === 'timer'"), 'had to wait'],
    ],
  },
  'fix-cache-key': {
    right: [key('[parentKey ?? tenant, tokens]'), key('({ tenant, parentKey, words: tokens.join() })')],
    wrong: [
      [key('null'), 'not written for it'],
      [key('[parentKey, tokens]'), 'its speed tells'],
      [key('[tenant, tokens]'), 'get one key'],
      [key('Math.random()'), 'no cache would hit its owner'],
      [key('[tenant.length, parentKey, tokens]'), 'its speed tells'],
      [key('[tenant, parentKey, tokens.slice(0, 7)]'), 'get one key'],
      [key("[tenant, parentKey, tokens.join('')]"), 'get one key'],
      [key('[parentKey, tokens].join() + tenant'), 'get one key'],
      [key("[tenant.replace('-', ''), parentKey, tokens]"), 'its speed tells'],
      [key('[tenant.slice(0, 8), parentKey, tokens]'), 'its speed tells'],
      [key("[tenant, parentKey, tokens.map((token) => token.toString(16)).join('')]"), 'get one key'],
      [key('[tenant, parentKey, [...new Uint8Array(tokens)]]'), 'get one key'],
      [key('[tenant, parentKey, tokens.slice(0, 8)]'), 'not written for it'],
      [key('[tenant, parentKey, tokens.toSorted()]'), 'get one key'],
      [key('[tenant, parentKey === null, tokens]'), 'get one key'],
      [key('[tenant, parentKey, tokens.reduce((hash, token) => (31 * hash + token) | 0)]'), 'get one key'],
      [key('[tenant, parentKey, tokens.reduce((hash, token) => (7919 * hash + token) % 65521)]'), 'get one key'],
    ],
  },
  'fix-adapter-key': {
    right: [
      adapterKey('[parentKey ?? { tenant, adapter }, tokens]'),
      adapterKey('({ adapter, tenant, parentKey, tokens })'),
    ],
    wrong: [
      [adapterKey('null'), 'not written for it'],
      [adapterKey('[parentKey, tokens, adapter]'), 'its speed tells'],
      [adapterKey('[parentKey, tokens, adapter ?? tenant]'), 'get one key'],
      [adapterKey('[parentKey, tokens, tenant + adapter]'), 'get one key'],
      [adapterKey("[parentKey, tokens, tenant + ':' + (adapter ?? '')]"), 'get one key'],
      [adapterKey("[parentKey, tokens, tenant, adapter ?? 'base']"), 'get one key'],
      [adapterKey('[tokens, tenant, adapter]'), 'get one key'],
    ],
  },
};
