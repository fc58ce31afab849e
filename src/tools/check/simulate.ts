// The fleet that was read, as a scenario under SGLang's rules.
import { sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import { listNames } from '../../base/format';
import { lengthBands, lengthsThat, longestAnswered } from '../../engine/lengths';
import type { Rejection } from '../../protocol/config';
import { USUAL_RESERVED_TOKENS } from '../../protocol/rules';
import { LIMITS, PAGE_SIZES, USUAL_PAGE_TOKENS } from '../../scenario/limits';
import type { ScenarioFile } from '../../scenario/types';
import { fleetOf, type Worker } from './fleet';
import type { Survey } from './node';

const MIN_LIMIT_TOKENS = 64;
/** Room for an invented secret and its cue. */
const MIN_PROMPT_TOKENS = 48;
const REPLY_TOKENS = 32;
/** Enough ordinary traffic to wrap each decode pool, in about this many requests for each. */
const TRAFFIC = { poolsFull: 1.3, requests: 60 };

export interface SimulationOptions {
  /** Names each worker after its file. A link must not hold those. */
  withNames?: boolean;
  /** Goes on the end of the description. */
  remark?: string;
  /** Sizes are divided until decode's pools come to no more than this. */
  mostDecodeTokens?: number;
}

/** The long prompt goes to the prefill worker most at risk, and to the largest decode worker. */
export function scenarioOf(
  survey: Survey,
  { withNames, remark, mostDecodeTokens = LIMITS.fleetTokens / 2 }: SimulationOptions = {},
): ScenarioFile {
  const { worst, contextTokens, prefills, decodes, assumed, guessesPool } = fleetOf(survey, withNames);
  const poolOf = ({ poolTokens }: Worker): number => poolTokens;
  const pools = { prefill: prefills.map(poolOf), decode: decodes.map(poolOf) };
  const excess = Math.max(
    Math.max(contextTokens, ...pools.prefill, ...pools.decode) / LIMITS.poolTokens,
    sum([...pools.prefill, ...pools.decode]) / LIMITS.fleetTokens,
    sum(pools.decode) / mostDecodeTokens,
  );
  const shrink = 2 ** Math.max(0, Math.ceil(Math.log2(excess)));
  const page = PAGE_SIZES.find((size) => size === worst.facts.pageTokens?.value);
  const pageTokens = page ?? USUAL_PAGE_TOKENS;
  const scaled = (tokens: number): number => Math.floor(tokens / shrink);
  const inPages = (tokens: number): number => Math.floor(scaled(tokens) / pageTokens) * pageTokens;

  const prefillWorker = prefills.findIndex(({ node }) => node === worst);
  const decodeWorker = pools.decode.indexOf(Math.max(...pools.decode));
  const [prefillPool = 0, decodePool = 0] = [pools.prefill[prefillWorker], pools.decode[decodeWorker]];
  const [leastPrefill, leastDecode] = [inPages(Math.min(...pools.prefill)), inPages(Math.min(...pools.decode))];
  const reserve = scaled(decodes[decodeWorker]?.node?.facts.reservedTokens?.value ?? USUAL_RESERVED_TOKENS);
  const reservedDecodeTokens = reserve + 2 * MIN_LIMIT_TOKENS > leastDecode ? 0 : reserve;
  const settings = { contextTokens: scaled(contextTokens), pageTokens, rules: 'sglang', reservedDecodeTokens } as const;
  const bandsOn = (poolTokens: number, decode: number) =>
    lengthBands({ ...settings, prefill: { poolTokens, rejection: 'placeholder' }, decode: { poolTokens: decode } });
  const shortestTrouble = longestAnswered(bandsOn(leastPrefill, leastDecode)) + 1;
  if (shortestTrouble < MIN_LIMIT_TOKENS) throw inputError('These sizes are too small, or too far apart, to simulate.');

  const bands = bandsOn(inPages(prefillPool), inPages(decodePool));
  const [leaking, withRoomToReply] = [lengthsThat(bands, 'leaks'), settings.contextTokens - REPLY_TOKENS - 1];
  const longTokens = leaking
    ? Math.max(leaking.from, Math.floor((leaking.from + Math.min(leaking.to, withRoomToReply)) / 2))
    : Math.min(lengthsThat(bands, 'fits')?.to ?? 1, withRoomToReply);
  const typical = (TRAFFIC.poolsFull * scaled(decodePool)) / TRAFFIC.requests;
  const trafficTokens = Math.max(MIN_PROMPT_TOKENS, Math.floor(Math.min(typical, shortestTrouble / 2)));
  const requests = decodes.length * (Math.ceil((TRAFFIC.poolsFull * scaled(decodePool)) / trafficTokens) + 1);
  const affordable = Math.floor((LIMITS.totalPromptTokens - longTokens) / trafficTokens);

  const listed = (workers: Worker[], commonPool: number, rejection?: Rejection) =>
    workers.map((worker) => ({
      ...(worker.name && { name: worker.name }),
      ...(worker.poolTokens !== commonPool && { poolTokens: scaled(worker.poolTokens) }),
      ...(rejection && worker.rejection !== rejection && { rejection: worker.rejection }),
    }));
  const rejection = prefills[prefillWorker]?.rejection ?? 'placeholder';
  const isMixed = [...prefills, ...decodes].some((worker) => worker.rejection !== rejection);
  const lists = (own?: Rejection) => ({
    prefillWorkers: listed(prefills, prefillPool, own),
    decodeWorkers: listed(decodes, decodePool, own),
  });
  if (page === undefined) assumed.push(`pages of ${USUAL_PAGE_TOKENS} tokens`);
  if (reservedDecodeTokens !== reserve) assumed.push('no reserve on decode, which has no room for one');
  return {
    version: 1,
    title: 'Your deployment',
    description: [
      'Your fleet under SGLang’s rules, with invented traffic and no detectors.',
      assumed.length > 0 && `Assumed: ${listNames(assumed, 8)}.`,
      shrink > 1 && `Every size is divided by ${shrink} to fit the simulator.`,
      remark,
    ]
      .filter(Boolean)
      .join(' '),
    deployment: {
      ...settings,
      prefillPoolTokens: scaled(prefillPool),
      decodePoolTokens: scaled(decodePool),
      ...lists(),
    },
    ...(shrink > 1 && {
      scaledFrom: { contextTokens, prefillPoolTokens: pools.prefill, decodePoolTokens: pools.decode },
    }),
    ...(guessesPool && { prefillPoolGuessed: true }),
    traffic: {
      count: Math.min(requests, LIMITS.requests - 1, affordable),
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
        maxTokens: Math.min(REPLY_TOKENS, settings.contextTokens - longTokens),
        stop: '\n',
        prefillWorker,
        decodeWorker,
      },
    ],
    lanes: [
      {
        name: 'yours',
        rejection,
        ...(isMixed && { deployment: lists(rejection) }),
        defences: { autoTruncate: worst.facts.autoTruncate?.value ?? false },
      },
      { name: 'fixed', rejection: 'at-admission' },
    ],
  };
}
