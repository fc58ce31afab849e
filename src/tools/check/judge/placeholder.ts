// The incident's bug: prefill runs a request that it rejected, and decode reads pages that were never sent.

import { count, listNames, plural } from '../../../base/format';
import { lengthBands, lengthsThat } from '../../../engine/lengths';
import { limitFor } from '../../../protocol/config';
import type { Found, Remedy } from '../assessment';
import { settingsOf } from '../facts';
import {
  capacityOf,
  isVersionOfItsLog,
  limitOf,
  type Node,
  peersOf,
  rejectionOf,
  roleOf,
  roomOf,
  type Survey,
} from '../node';
import { LEAK_ENDS } from '../releases';
import { hangsFromOf } from './capacity';
import { ASK_EACH_WORKER, lowerContext, upgrade } from './remedies';

const SAY_LOGS_VERSION: Remedy = {
  kind: 'find out',
  text: 'The version is from another file. Check the log without that file, and give the version that wrote it.',
  flag: '--engine-version VERSION',
};

function isFixed(node: Node): boolean | undefined {
  const rejection = rejectionOf(node) ?? (node.engine === 'simulated' ? 'placeholder' : undefined);
  return rejection && rejection !== 'placeholder';
}

/** The lengths that prefill rejects and some decode node accepts. An unknown decode is taken to accept the context. */
function windowOf(prefill: Node, { nodes, decodePoolTokens }: Survey) {
  const [from, decodes] = [limitOf(prefill), peersOf(prefill, nodes)];
  if (from === undefined) return null;
  const { contextTokens = Number.POSITIVE_INFINITY } = settingsOf(prefill);
  const widest = (poolTokens = contextTokens): number => limitFor(contextTokens, poolTokens);
  const limits = decodes.map((decode) => limitOf(decode) ?? widest(capacityOf(decode)));
  const decodeLimit = limits.length > 0 ? Math.max(...limits) : widest(decodePoolTokens);
  // With no context, a larger pool says nothing: the limit may be the context's. Only decode's own limit does.
  if (!Number.isFinite(contextTokens) && !decodes.some((decode) => limitOf(decode) === decodeLimit)) return null;
  // Under the simple rules nothing hangs, so this is the widest that the window can be.
  const sides = {
    prefill: { limitTokens: from, rejection: 'placeholder' },
    decode: { limitTokens: decodeLimit },
  } as const;
  const window = lengthsThat(lengthBands({ contextTokens, pageTokens: 1, ...sides }), 'leaks');
  const isDecodeKnown =
    decodes.length > 0 ? decodes.every(({ facts }) => facts.poolTokens) : decodePoolTokens !== undefined;
  return window && { ...window, isDecodeKnown };
}

export function* lengthLeak(node: Node, survey: Survey): Iterable<Found> {
  const { role, autoTruncate } = settingsOf(node);
  const window = role === 'decode' ? null : windowOf(node, survey);
  if (!window) return;
  const { from, to, isDecodeKnown } = window;
  const [lengths, promptTokens] = [`prompts of ${count(from)} to ${count(to)} tokens`, { from, to }];
  const context = roomOf(node) === undefined ? [] : [lowerContext(node, survey)];
  if (autoTruncate || (isFixed(node) && autoTruncate === undefined)) {
    yield {
      id: 'auto-truncate',
      level: 'unknown',
      message: `${autoTruncate ? 'Auto-truncate is on, so' : 'If auto-truncate is on,'} prefill cuts ${lengths} shorter than decode expects. With pages of 16 such a request was seen to hang. With pages of 1 it gave a 200, and six tries showed no foreign text.`,
      remedies: autoTruncate
        ? [{ kind: 'truncation', text: 'Remove this flag from every node.', flag: '--allow-auto-truncate' }]
        : [ASK_EACH_WORKER],
      needs: autoTruncate ? [] : ['autoTruncate'],
      promptTokens,
      scenarios: ['auto-truncate'],
    };
  }
  if (autoTruncate || isFixed(node)) return;
  const conditions = [
    role === undefined && 'this is a prefill node',
    !isDecodeKnown && 'decode’s pool holds them',
    isFixed(node) === undefined && `it runs SGLang before v${LEAK_ENDS}`,
  ].filter((condition) => condition !== false);
  const hangsFrom = Math.max(
    0,
    ...peersOf(node, survey.nodes).map((peer) => hangsFromOf(peer) ?? Number.POSITIVE_INFINITY),
  );
  const hanging =
    node.engine === 'sglang' && hangsFrom > 0 && hangsFrom <= to
      ? ` From ${count(Math.max(from, hangsFrom))} they should hang on decode instead.`
      : '';
  yield {
    id: 'length-leak',
    level: 'risk',
    message: `P${lengths.slice(1)} can return other tenants’ text${conditions.length > 0 ? `, if ${listNames(conditions)}` : ''}. Prefill rejects them and decode reads pages that were never sent.${hanging}`,
    remedies: node.engine === 'simulated' ? context : [...context, upgrade(survey)],
    promptTokens,
    scenarios: ['leak'],
  };
}

export function* rejectedRequests(node: Node): Iterable<Found> {
  const { length } = node.rejected ?? [];
  if (
    length === 0 ||
    roleOf(node) === 'decode' ||
    (isFixed(node) && (node.overrides?.patch || isVersionOfItsLog(node)))
  )
    return;
  const conditions = [
    !roleOf(node) && 'is a prefill node',
    isFixed(node) !== false && `ran SGLang before v${LEAK_ENDS}${isFixed(node) ? ' at the time' : ''}`,
  ].filter((condition) => condition !== false);
  const each = length === 1 ? 'it' : 'each';
  yield {
    id: 'rejected-requests',
    level: conditions.length > 0 ? 'unknown' : 'risk',
    message: `It may already have happened. Its log names ${plural(length, 'request')} that it rejected as too long, and ${each} may have been given other tenants’ text${conditions.length > 0 ? `, if it ${listNames(conditions)}` : ''}.`,
    remedies: [
      {
        kind: 'look back',
        text: 'Look up the rejected requests in your gateway’s log, by id or time. Treat any that got a 200 as a possible disclosure.',
      },
      ...(isFixed(node) ? [SAY_LOGS_VERSION] : []),
    ],
  };
}

export function* placeholderBug(node: Node, survey: Survey): Iterable<Found> {
  const { role, version } = settingsOf(node);
  if (role === 'decode' || isFixed(node)) return;
  const isOld = isFixed(node) === false;
  if (isOld && role === 'prefill') {
    yield {
      id: 'placeholder-bug',
      level: 'risk',
      message: `SGLang v${version} runs a rejected request as a placeholder. Any rejection that only prefill makes can leak, whatever the pool size. The fixes to backport are #36988 and #38935.`,
      remedies: [upgrade(survey)],
      scenarios: ['one-sided-reject'],
    };
    return;
  }
  const needs = [...(role ? [] : ['role' as const]), ...(isOld ? [] : ['version' as const])];
  yield {
    id: 'placeholder-bug',
    level: 'unknown',
    message: `A prefill node before SGLang v${LEAK_ENDS} can leak whatever its pool size, and this node’s ${needs.join(' and ')} ${needs.length > 1 ? 'are' : 'is'} ${version && !isOld ? 'not enough to tell' : 'unknown'}.`,
    remedies: [ASK_EACH_WORKER],
    needs,
  };
}
