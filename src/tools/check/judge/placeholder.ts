// The incident's bug: prefill runs a request that it rejected, and decode reads pages that were never sent.
import { count, listNames, plural } from '../../../base/format';
import { lengthBands, lengthsThat } from '../../../engine/lengths';
import { limitFor } from '../../../protocol/config';
import { settingsOf } from '../facts';
import { isVersionOfItsLog, type Node, peersOf, rejectionOf, roleOf, type Survey } from '../node';
import { SINCE } from '../releases';
import { capacityOf, hangsFromOf, limitOf, roomOf } from '../sizes';
import { ASK_EACH_WORKER, type Found, lowerContext, remedy, risk, unknown, upgrade } from './findings';

const NO_TRUNCATION = remedy('truncation', 'Remove this flag from every node.', '--allow-auto-truncate');
const LOOK_UP_REQUESTS = remedy(
  'look back',
  'Look up the rejected requests in your gateway’s log, by id or time. Treat any that got a 200 as a possible disclosure.',
);
const SAY_LOGS_VERSION = remedy(
  'find out',
  'The version is from another file. Check the log without that file, and give the version that wrote it.',
  '--engine-version VERSION',
);

function isFixed(node: Node): boolean | undefined {
  const rejection = rejectionOf(node) ?? (node.engine === 'simulated' ? 'placeholder' : undefined);
  return rejection && rejection !== 'placeholder';
}

/** The lengths that prefill rejects and some decode node accepts. An unknown decode is taken to accept the context. */
function windowOf(prefill: Node, decodes: readonly Node[], decodePoolTokens: number | undefined) {
  const from = limitOf(prefill);
  if (from === undefined) return null;
  const { contextTokens = Number.POSITIVE_INFINITY } = settingsOf(prefill);
  const widest = (poolTokens = contextTokens): number => limitFor(contextTokens, poolTokens);
  const limits = decodes.map((decode) => limitOf(decode) ?? widest(capacityOf(decode)));
  const decode = { limitTokens: limits.length > 0 ? Math.max(...limits) : widest(decodePoolTokens) };
  // With no context, a larger pool says nothing: the limit may be the context's. Only decode's own limit does.
  if (contextTokens === Number.POSITIVE_INFINITY && !decodes.map(limitOf).includes(decode.limitTokens)) return null;
  // Under the simple rules nothing hangs, so this is the widest that the window can be.
  const buggy = { limitTokens: from, rejection: 'placeholder' } as const;
  return lengthsThat(lengthBands({ contextTokens, pageTokens: 1, prefill: buggy, decode }), 'leaks');
}

export function* lengthLeak(node: Node, survey: Survey): Iterable<Found> {
  const { role, autoTruncate } = settingsOf(node);
  const decodes = peersOf(node, survey.nodes);
  const window = role !== 'decode' && windowOf(node, decodes, survey.decodePoolTokens);
  if (!window) return;
  const { from, to } = window;
  const [lengths, promptTokens] = [`${count(from)} to ${count(to)} tokens`, { from, to }];
  const truncation = `prefill cuts prompts of ${lengths} shorter than decode expects. With pages of 16 such a request was seen to hang. With pages of 1 it gave a 200, and six tries showed no foreign text.`;
  const details = { promptTokens, scenarios: ['auto-truncate'] };
  if (autoTruncate) yield unknown('auto-truncate', `Auto-truncate is on, so ${truncation}`, [NO_TRUNCATION], details);
  if (autoTruncate === undefined && isFixed(node)) {
    const message = `If auto-truncate is on, ${truncation}`;
    yield unknown('auto-truncate', message, [ASK_EACH_WORKER], { ...details, needs: ['autoTruncate'] });
  }
  if (autoTruncate || isFixed(node)) return;
  const isDecodeKnown = decodes.length > 0 ? decodes.every(({ facts }) => facts.poolTokens) : survey.decodePoolTokens;
  const proviso = ifAll(
    role === undefined && 'this is a prefill node',
    !isDecodeKnown && 'decode’s pool holds them',
    isFixed(node) === undefined && `it runs SGLang before v${SINCE.refusalAfterForward}`,
  );
  const hangsFrom = Math.max(0, ...decodes.map((decode) => hangsFromOf(decode) ?? Number.POSITIVE_INFINITY));
  const someHang = node.engine === 'sglang' && hangsFrom > 0 && hangsFrom <= to;
  const hanging = someHang ? ` From ${count(Math.max(from, hangsFrom))} they should hang on decode instead.` : '';
  const message = `Prompts of ${lengths} can return other tenants’ text${proviso}. Prefill rejects them and decode reads pages that were never sent.${hanging}`;
  const advice = [
    roomOf(node) !== undefined && lowerContext(node, survey),
    node.engine === 'sglang' && upgrade(survey),
  ];
  yield risk('length-leak', message, advice, { promptTokens, scenarios: ['leak'] });
}

function ifAll(...conditions: (string | false)[]): string {
  const open = conditions.filter((condition) => condition !== false);
  return open.length > 0 ? `, if ${listNames(open)}` : '';
}

export function* rejectedRequests(node: Node): Iterable<Found> {
  const { length } = node.rejected ?? [];
  const fixed = isFixed(node);
  if (length === 0 || roleOf(node) === 'decode' || (fixed && (node.overrides?.patch || isVersionOfItsLog(node))))
    return;
  const proviso = ifAll(
    !roleOf(node) && 'it is a prefill node',
    fixed !== false && `it ran SGLang before v${SINCE.refusalAfterForward}${fixed ? ' at the time' : ''}`,
  );
  const message = `It may already have happened. Its log names ${plural(length, 'request')} that it rejected as too long, and ${length === 1 ? 'it' : 'each'} may have been given other tenants’ text${proviso}.`;
  yield (proviso ? unknown : risk)('rejected-requests', message, [
    LOOK_UP_REQUESTS,
    fixed === true && SAY_LOGS_VERSION,
  ]);
}

export function* placeholderBug(node: Node, survey: Survey): Iterable<Found> {
  const { role, version } = settingsOf(node);
  if (role === 'decode' || isFixed(node)) return;
  const isOld = isFixed(node) === false;
  if (isOld && role === 'prefill') {
    const message = `SGLang v${version} runs a rejected request as a placeholder. Any rejection that only prefill makes can leak, whatever the pool size. The fixes to backport are #36988 and #38935.`;
    yield risk('placeholder-bug', message, [upgrade(survey)], { scenarios: ['one-sided-reject'] });
  } else {
    const needs = [...(role ? [] : ['role' as const]), ...(isOld ? [] : ['version' as const])];
    const message = `A prefill node before SGLang v${SINCE.refusalAfterForward} can leak whatever its pool size, and this node’s ${needs.join(' and ')} ${needs.length > 1 ? 'are' : 'is'} ${version && !isOld ? 'not enough to tell' : 'unknown'}.`;
    yield unknown('placeholder-bug', message, [ASK_EACH_WORKER], { needs });
  }
}
