// From what is known of each node to what is at risk. A missing fact gives an unknown, and never a pass.

import { count, listNames } from '../../base/format';
import { LIMIT_MARGIN_TOKENS, limitFor } from '../../protocol/config';
import type { Assessment, Finding } from './assessment';
import { isAtLeast, limitOf, type Node, nameOf, RELEASES, rejectionOf, settingsOf } from './node';
import { labelOf } from './wording';

type Found = Pick<Finding, 'id' | 'level' | 'message'> & Partial<Finding>;

const LEVELS = ['risk', 'unknown', 'note'] as const;
const UPGRADE = `Upgrade SGLang: v${RELEASES.afterForward} ends the leak, and Cloudflare advises v${RELEASES.advised} or later. Or backport #36988 and #38935.`;
/** Our own allowance, of the largest page, before a logged limit counts as contradicting the sizes. */
const LIMIT_SLACK_TOKENS = 256;

/** `decodePoolTokens` stands in where no node is a decode node. */
export function assess(nodes: Node[], decodePoolTokens?: number): Assessment {
  const findings = nodes
    .flatMap((node, index) =>
      [...examine(node, nodes, decodePoolTokens)].map(
        (found): Finding => ({ node: index, advice: null, needs: [], promptTokens: null, ...found }),
      ),
    )
    .sort((a, b) => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level));
  const worst = findings[0]?.level ?? 'note';
  return { result: worst === 'note' ? 'ok' : worst, nodes, findings };
}

function* examine(node: Node, nodes: Node[], decodePoolTokens: number | undefined): Iterable<Found> {
  if (node.engine === null) {
    const advice = 'Give the log from the start of the process, or the output of /server_info.';
    yield { id: 'unread', level: 'unknown', message: 'Nothing in it reads as an SGLang or vLLM start-up.', advice };
    return;
  }
  yield* conflicts(node);
  const { role } = settingsOf(node);
  const peers = peersOf(node, nodes);
  if (node.engine !== 'vllm' && (role === 'prefill' || role === undefined))
    yield* lengthLeak(node, peers, decodePoolTokens);
  yield* capacity(node);
  if (node.engine === 'vllm') {
    yield {
      id: 'no-leak-path',
      level: 'note',
      message: 'The placeholder bug is SGLang’s, so only capacity was checked.',
    };
  } else if (role === 'unified') {
    const message = 'It is not disaggregated, so there is no handoff for this leak to pass through.';
    yield { id: 'no-leak-path', level: 'note', message };
  } else if (node.engine === 'sglang') {
    yield* otherSide(node, peers, decodePoolTokens);
    yield* engine(node);
    yield* lateWrite(node);
    yield* detectors(node);
  }
}

/** The nodes on the other side of the handoff. Each lane of a scenario is a deployment of its own. */
export function peersOf(node: Node, nodes: readonly Node[]): Node[] {
  const other = settingsOf(node).role === 'decode' ? 'prefill' : 'decode';
  return nodes.filter(
    (peer) =>
      peer.engine === node.engine &&
      settingsOf(peer).role === other &&
      (node.engine !== 'simulated' || nameOf(peer) === nameOf(node)),
  );
}

/** The lengths that prefill rejects and some decode node accepts. An unknown decode is taken to accept the context. */
function windowOf(prefill: Node, decodes: readonly Node[], decodePoolTokens?: number) {
  const from = limitOf(prefill);
  if (from === undefined) return null;
  const { contextTokens = Number.POSITIVE_INFINITY } = settingsOf(prefill);
  const widest = (poolTokens = contextTokens): number => limitFor(contextTokens, poolTokens);
  const limits = decodes.map((decode) => limitOf(decode) ?? widest(settingsOf(decode).poolTokens));
  const decodeLimit = limits.length > 0 ? Math.max(...limits) : widest(decodePoolTokens);
  // With no context, a larger pool says nothing: the limit may be the context's. Only decode's own limit does.
  if (!Number.isFinite(contextTokens) && !decodes.some((decode) => limitOf(decode) === decodeLimit)) return null;
  const to = Math.min(decodeLimit, contextTokens) - 1;
  const decodeKnown =
    decodes.length > 0 ? decodes.every((decode) => settingsOf(decode).poolTokens) : decodePoolTokens !== undefined;
  return to >= from ? { from, to, decodeKnown } : null;
}

function* lengthLeak(node: Node, decodes: Node[], decodePoolTokens: number | undefined): Iterable<Found> {
  const window = windowOf(node, decodes, decodePoolTokens);
  const { role, autoTruncate } = settingsOf(node);
  const rejection = node.engine === 'simulated' ? (rejectionOf(node) ?? 'placeholder') : rejectionOf(node);
  const fixed = rejection !== undefined && rejection !== 'placeholder';
  if (!window || (fixed && autoTruncate === false)) return;
  const { from, to, decodeKnown } = window;
  const conditions = [
    role === undefined && 'this is a prefill node',
    !decodeKnown && 'decode’s pool holds them',
    !autoTruncate && rejection === undefined && `it runs SGLang before v${RELEASES.afterForward}`,
    !autoTruncate && fixed && 'auto-truncate is on',
  ].filter((condition) => condition !== false);
  // On a fixed engine, truncation is the only way left for the two sides to disagree.
  const cause =
    autoTruncate || fixed
      ? { verb: 'truncates', basis: ' (inferred from the source)', mend: 'Turn --allow-auto-truncate off.' }
      : { verb: 'rejects', basis: '', mend: UPGRADE };
  yield {
    id: 'length-leak',
    level: fixed && !autoTruncate ? 'unknown' : 'risk',
    message:
      `Prompts of ${count(from)} to ${count(to)} tokens can return other tenants’ text` +
      `${conditions.length > 0 ? `, if ${listNames(conditions)}` : ''}. ` +
      `Prefill ${cause.verb} them and decode reads pages that were never sent${cause.basis}.`,
    advice: `${cause.mend} Until then, refuse prompts of ${count(from)} tokens or more at the gateway.`,
    promptTokens: { from, to },
  };
}

function* conflicts(node: Node): Iterable<Found> {
  for (const name of node.disputed ?? []) {
    yield {
      id: 'conflict',
      level: 'unknown',
      message: `You gave one value for "${labelOf(name)}", and the file another${node.facts[name]?.line ? ` on line ${node.facts[name].line}` : ''}. The file’s was used.`,
      advice: 'Leave yours out, or give the file of the start-up that you mean.',
    };
  }
  const [{ limitTokens }, expected] = [node.facts, limitOf(node)];
  if (!limitTokens || expected === undefined || limitTokens.value >= expected - LIMIT_SLACK_TOKENS) return;
  yield {
    id: 'conflict',
    level: 'unknown',
    message: `By line ${limitTokens.line} it rejects prompts of ${count(limitTokens.value)} tokens, though its sizes allow ${count(expected)}.`,
    advice: 'The file may join two start-ups, or miss a rank with a smaller pool. Give one whole start-up.',
  };
}

function* capacity(node: Node): Iterable<Found> {
  const { poolTokens, contextTokens, limitTokens } = settingsOf(node);
  if (poolTokens !== undefined && contextTokens !== undefined) {
    if (poolTokens >= contextTokens) return;
    yield {
      id: 'capacity',
      level: 'risk',
      message: `Its pool of ${count(poolTokens)} tokens is smaller than its context of ${count(contextTokens)}, so it cannot take a prompt of ${count(poolTokens - LIMIT_MARGIN_TOKENS)} tokens or more.`,
      advice: `Raise the pool to ${count(contextTokens)} tokens, or lower the context to ${count(poolTokens)}${node.engine === 'simulated' ? '' : ' on every node'}.`,
    };
    return;
  }
  // Its own limit can show that the context is the smaller.
  if (contextTokens !== undefined && limitTokens === contextTokens - LIMIT_MARGIN_TOKENS) return;
  const needs = (['poolTokens', 'contextTokens'] as const).filter((name) => !node.facts[name]);
  const summary = node.engine === 'vllm' ? '"GPU KV cache size" and "Maximum concurrency"' : '"max_total_num_tokens="';
  yield {
    id: 'missing',
    level: 'unknown',
    message: `Its ${needs.map((name) => name.replace('Tokens', '')).join(' and ')} ${needs.length > 1 ? 'are' : 'is'} unknown, so the pool may be too small for the context.`,
    advice: `Include the log’s ${summary} line${node.engine === 'vllm' ? 's' : ', or /v1/models beside /server_info'}.`,
    needs: [...needs],
  };
}

function* otherSide(node: Node, peers: Node[], decodePoolTokens: number | undefined): Iterable<Found> {
  const { role, contextTokens = 0 } = settingsOf(node);
  if (peers.length > 0 || role === undefined) return;
  const advice = 'Add every worker’s own log or /server_info. A router’s describes only its first prefill worker.';
  if (role === 'decode') {
    yield { id: 'missing', level: 'unknown', message: 'The bug is in prefill, and no prefill node was given.', advice };
  } else if (decodePoolTokens === undefined) {
    yield {
      id: 'missing',
      level: 'unknown',
      message: 'No decode node was given, so only prefill was checked.',
      advice,
    };
  } else if (decodePoolTokens < contextTokens) {
    const message = `Decode’s pool of ${count(decodePoolTokens)} tokens is smaller than the context of ${count(contextTokens)}.`;
    yield { id: 'capacity', level: 'risk', message, advice: 'Raise the pool, or lower the context.' };
  }
}

function* engine(node: Node): Iterable<Found> {
  const { role, version } = settingsOf(node);
  const rejection = rejectionOf(node);
  if (role === 'decode') return;
  if (rejection === 'placeholder' && role === 'prefill') {
    yield {
      id: 'placeholder-bug',
      level: 'risk',
      message: `SGLang v${version} runs a rejected request as a placeholder. Any rejection that only prefill makes can leak, whatever the pool size.`,
      advice: UPGRADE,
    };
  } else if (rejection === undefined || rejection === 'placeholder') {
    const needs = [...(role ? [] : ['role' as const]), ...(rejection ? [] : ['version' as const])];
    yield {
      id: 'placeholder-bug',
      level: 'unknown',
      message: `A prefill node before SGLang v${RELEASES.afterForward} can leak whatever its pool size, and this node’s ${needs.join(' and ')} ${needs.length > 1 ? 'are' : 'is'} ${version && !rejection ? 'not enough to tell' : 'unknown'}.`,
      advice: 'Give its /server_info, which has the role and version.',
      needs,
    };
  }
}

function* lateWrite(node: Node): Iterable<Found> {
  const { role, version, deferredRelease } = settingsOf(node);
  if (deferredRelease) return;
  const harm = 'an aborted transfer can land in another request’s pages';
  const advice = 'Set SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE=1 on both sides.';
  if (deferredRelease === false) {
    yield {
      id: 'late-write',
      level: role ? 'risk' : 'unknown',
      message: `Deferred release is off, so ${harm}.`,
      advice,
    };
    return;
  }
  const byDefault = isAtLeast(version, RELEASES.deferredByDefault);
  yield {
    id: 'late-write',
    level: byDefault ? 'note' : 'unknown',
    message: `Deferred release is an environment variable, which this does not show. It is the default from v${RELEASES.deferredByDefault}. Without it, ${harm}.`,
    advice,
    needs: ['deferredRelease'],
  };
}

function* detectors(node: Node): Iterable<Found> {
  const { canary, checksum } = settingsOf(node);
  const requested = [canary === 'requested' && 'KV canary', checksum === 'requested' && 'checksum'].filter(
    (name) => name !== false,
  );
  if (requested.length === 0) return;
  yield {
    id: 'detector',
    level: 'note',
    message: `A flag asks for the ${requested.join(' and the ')}, which does not prove that it runs. Neither detector covered the incident’s model at the time.`,
    advice:
      canary === 'requested'
        ? 'A running canary logs "install_canary:". In v0.5.18 it does not support MLA or DSA pools.'
        : null,
  };
}
