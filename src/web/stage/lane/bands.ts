import type { RequestReport } from '../../../audit/report';
import { type EngineConfig, poolTokens, promptLimit } from '../../../protocol/config';
import type { Fault } from '../../../protocol/faults';
import { hangsFrom, rulesOf } from '../../../protocol/rules';
import type { Verdict } from '../../../protocol/verdicts';

/** What the workers' limits do to a length. Only in `fits` does nothing follow from the length. */
type Kind = 'fits' | 'leaks' | 'zeros' | 'cut' | 'caught' | 'hangs' | 'refused' | 'other';

export interface Band {
  kind: Kind;
  /** Prompt lengths, inclusive. The last band has no end. */
  from: number;
  to: number;
}

/** The verdicts that each band leads one to expect. */
const FORETOLD: Record<Kind, readonly Verdict[] | 'any'> = {
  fits: 'any',
  leaks: ['leaked', 'exposed', 'garbled'],
  zeros: ['garbled'],
  cut: ['garbled'],
  caught: ['caught'],
  hangs: ['stuck', 'aborted'],
  refused: ['rejected'],
  other: 'any',
};

export interface Asked {
  maxTokens: number;
  faults: readonly Fault[];
}

/** For one request, with its reply's length and its faults, on one pair of workers with their defences. */
export function bandsOf(config: EngineConfig, asked: Asked): Band[] {
  const hangs = hangsFrom(rulesOf(config), poolTokens(config, 'prefill'), poolTokens(config, 'decode'));
  const limits = { prefill: promptLimit(config, 'prefill'), decode: promptLimit(config, 'decode') };
  const kindOf = (tokens: number): Kind => kindOfLength(tokens, config, asked, hangs, limits);
  const edges = [1, 2, config.pageTokens + 1, config.contextTokens - asked.maxTokens + 1, ...Object.values(hangs)]
    .concat(
      Object.values(limits).flatMap((limit) => [
        limit,
        limit + 1,
        Math.ceil(limit / config.pageTokens) * config.pageTokens + 1,
      ]),
    )
    .filter((edge) => edge >= 1)
    .sort((a, b) => a - b);
  const starts = edges.filter((edge, index) => index === 0 || kindOf(edge) !== kindOf(edges[index - 1] as number));
  return starts.map((from, index) => ({
    kind: kindOf(from),
    from,
    to: (starts[index + 1] ?? Number.POSITIVE_INFINITY) - 1,
  }));
}

type ByRole = { prefill: number; decode: number };

function kindOfLength(
  tokens: number,
  config: EngineConfig,
  { maxTokens, faults }: Asked,
  hangs: ByRole,
  limits: ByRole,
): Kind {
  const { rejection, defences } = config;
  const rejects = (role: keyof ByRole): boolean => tokens >= limits[role] && !defences.autoTruncate;
  const [prefillRejects, decodeRejects] = [
    rejects('prefill') || faults.some(({ kind }) => kind === 'prefill-rejects'),
    rejects('decode'),
  ];
  const fixedEarly = rejection === 'at-admission';
  const passedOn = config.routerCancels === false ? 'hangs' : 'refused';
  if (tokens + maxTokens > config.contextTokens) return 'refused';
  if (decodeRejects && (fixedEarly || !rulesOf(config).decodeUsesPlaceholder)) return 'refused';
  if (prefillRejects && fixedEarly) return passedOn;
  // A worker that rejects a prompt goes on with one token.
  const [computed, reserved] = [
    prefillRejects ? 1 : Math.min(tokens, limits.prefill),
    decodeRejects ? 1 : Math.min(tokens, limits.decode),
  ];
  if (reserved >= hangs.decode || computed >= hangs.prefill) return 'hangs';
  if (prefillRejects && rejection === 'after-forward') return passedOn;
  if (decodeRejects) return 'refused';
  if (computed === reserved) return prefillRejects || computed < tokens ? 'cut' : 'fits';
  if (isCaught(config, computed, reserved)) return 'caught';
  return computed > reserved ? 'cut' : defences.zeroOnRelease ? 'zeros' : 'leaks';
}

/** The checksum and tags go by whole pages. */
function isCaught({ defences, pageTokens }: EngineConfig, computed: number, reserved: number): boolean {
  const missingPages = Math.ceil(reserved / pageTokens) - Math.ceil(computed / pageTokens);
  const byMarks =
    computed < reserved && (defences.canary === 'raise' || (defences.pageTags === 'on-write' && missingPages > 0));
  return defences.lengthCheck || (defences.checksum && missingPages !== 0) || byMarks;
}

/** The run has the last word: a band that it went against, as when a client left first, makes no claim. */
export function checkedAgainst(
  bands: Band[],
  { promptTokens, verdict }: Pick<RequestReport, 'promptTokens' | 'verdict'>,
): Band[] {
  return bands.map((band) => {
    const foretold = FORETOLD[band.kind];
    const agrees =
      promptTokens < band.from || promptTokens > band.to || foretold === 'any' || foretold.includes(verdict);
    return agrees ? band : { ...band, kind: 'other' };
  });
}
