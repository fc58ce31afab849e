import { inputError } from '../../base/errors';
import { listNames } from '../../base/format';
import { promptLimit } from '../../protocol/config';
import { LIMITS, PAGE_SIZES, USUAL_PAGE_TOKENS } from '../../scenario/limits';
import type { ScenarioFile } from '../../scenario/types';
import { peersOf } from './findings';
import { limitOf, type Node, rejectionOf, settingsOf } from './node';

const MIN_LIMIT_TOKENS = 64;
/** Room for an invented secret and its cue. */
const MIN_PROMPT_TOKENS = 48;
const REPLY_TOKENS = 32;
/** Enough ordinary traffic to wrap decode's pool, in about this many requests. */
const TRAFFIC = { poolsFull: 1.3, requests: 60 };

/** The prefill node that rejects first, beside the largest decode node. It holds sizes only, and no name from a file. */
export function scenarioOf(nodes: readonly Node[], decodePoolTokens?: number): ScenarioFile {
  const prefill = nodes
    .filter((node) => node.engine !== 'vllm' && (settingsOf(node).role ?? 'prefill') === 'prefill')
    .filter(({ facts }) => facts.poolTokens && facts.contextTokens)
    .toSorted((a, b) => (limitOf(a) ?? 0) - (limitOf(b) ?? 0))[0];
  if (!prefill) throw inputError('A simulation needs an SGLang prefill node whose pool and context are known.');
  const { poolTokens = 0, contextTokens = 0, pageTokens, autoTruncate, role } = settingsOf(prefill);
  const decodePools = peersOf(prefill, nodes).flatMap((node) => settingsOf(node).poolTokens ?? []);
  const decodeTokens = decodePools.length > 0 ? Math.max(...decodePools) : decodePoolTokens;
  const page = PAGE_SIZES.find((size) => size === pageTokens);
  const rejection = rejectionOf(prefill);

  const largest = Math.max(poolTokens, contextTokens, decodeTokens ?? 0);
  const shrink = 2 ** Math.max(0, Math.ceil(Math.log2(largest / LIMITS.poolTokens)));
  const deployment = {
    contextTokens: Math.floor(contextTokens / shrink),
    pageTokens: page ?? USUAL_PAGE_TOKENS,
    prefillPoolTokens: Math.floor(poolTokens / shrink),
    decodePoolTokens: Math.floor((decodeTokens ?? Math.max(contextTokens, poolTokens)) / shrink),
  };
  const limits = (['prefill', 'decode'] as const).map((role) => promptLimit(deployment, role));
  const [prefillLimit = 0, decodeLimit = 0] = limits;
  if (Math.min(...limits) < MIN_LIMIT_TOKENS)
    throw inputError('These sizes are too small, or too far apart, to simulate.');

  const assumed = [
    role === undefined && 'that this node does prefill',
    rejection === undefined && prefill.engine === 'sglang' && 'an engine with the bug',
    decodeTokens === undefined && 'a decode pool that holds the context',
    page === undefined && `pages of ${USUAL_PAGE_TOKENS} tokens`,
  ].filter((assumption) => assumption !== false);
  const typical = (TRAFFIC.poolsFull * deployment.decodePoolTokens) / TRAFFIC.requests;
  const trafficTokens = Math.max(MIN_PROMPT_TOKENS, Math.floor(Math.min(typical, Math.min(...limits) / 2)));
  const longest = Math.min(decodeLimit - 1, deployment.contextTokens - REPLY_TOKENS);
  const longTokens =
    prefillLimit < decodeLimit ? Math.max(prefillLimit, Math.floor((prefillLimit + longest) / 2)) : longest;
  return {
    version: 1,
    title: 'Your deployment',
    description: [
      'Your sizes, with invented traffic and no detectors.',
      assumed.length > 0 && `Assumed: ${listNames(assumed)}.`,
      shrink > 1 && `Every size is divided by ${shrink} to fit the simulator.`,
    ]
      .filter(Boolean)
      .join(' '),
    deployment,
    traffic: {
      count: Math.min(
        LIMITS.requests,
        Math.ceil((TRAFFIC.poolsFull * deployment.decodePoolTokens) / trafficTokens) + 1,
      ),
      tenants: ['clinic', 'payments', 'airline', 'retailer'],
      minTokens: trafficTokens,
      maxTokens: trafficTokens,
    },
    requests: [
      {
        id: 'long',
        tenant: 'law-firm',
        prompt: '\nTerm: two years\nTerm:',
        padToTokens: longTokens,
        maxTokens: Math.min(REPLY_TOKENS, deployment.contextTokens - longTokens),
        stop: '\n',
      },
    ],
    lanes: [
      { name: 'yours', rejection: rejection ?? 'placeholder', defences: { autoTruncate: autoTruncate ?? false } },
      { name: 'fixed', rejection: 'at-admission' },
    ],
  };
}
