// The regression test. Each check fails or passes on evidence that does not depend on how well the model answers.
import { seededRandom } from '../../base/random';
import { aborts } from './checks/aborts';
import { cache } from './checks/cache';
import { control } from './checks/control';
import { overLength } from './checks/over-length';
import { wrap } from './checks/wrap';
import { Client } from './client';
import { type Connection, Ended, Http, Interrupted } from './http';
import { Markers } from './markers';
import { type Conclusion, type ProbeOutcome, Prober, REPLY_TOKENS } from './prober';
import { findSizes, type Overrides, type Sizes, sizesOf } from './sizes';

/** SGLang gives up on a request after this long. */
export const LONGEST_TIMEOUT_SECONDS = 300;

/** Programs match on the checks' names, so none is ever renamed. */
export const CHOOSABLE_CHECKS = ['over-length', 'aborts', 'cache'] as const;
export type ChoosableCheck = (typeof CHOOSABLE_CHECKS)[number];
export type CheckName = 'control' | 'wrap' | ChoosableCheck;

interface ProbeCheck {
  name: CheckName;
  outcome: ProbeOutcome;
  detail: string;
}

export interface ProbeResult {
  outcome: ProbeOutcome;
  seed: number;
  sizes: Sizes | null;
  requests: number;
  checks: ProbeCheck[];
  notRun: { name: ChoosableCheck; why: string }[];
  /** Our own markers that came back to a prompt that did not hold them. */
  crossed: string[];
}

interface ProbeOptions extends Omit<Connection, 'timeoutMs'>, Overrides {
  seed: number;
  timeoutMs?: number;
  maxTokens?: number;
  extraBody?: Record<string, unknown>;
  /** By default, all that the keys allow. */
  checks?: readonly ChoosableCheck[];
  onStart?(check: CheckName): void;
}

export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const { url, keys, keyNames, seed, timeoutMs, maxTokens } = options;
  const http = new Http({ url, keys, keyNames, timeoutMs: timeoutMs ?? 1000 * LONGEST_TIMEOUT_SECONDS });
  const checks: ProbeCheck[] = [];
  let prober: Prober | undefined;

  /** Whether later checks can run. */
  const run = async (name: CheckName, check: () => Promise<Conclusion>): Promise<boolean> => {
    options.onStart?.(name);
    const crossedBefore = prober?.crossings.length ?? 0;
    if (prober) prober.earlierCrossings = crossedBefore;
    const [outcome, detail, ended] = await check().catch((error): [...Conclusion, boolean] => {
      if (!(error instanceof Interrupted)) throw error;
      return ['inconclusive', error.message, error instanceof Ended || name === 'control'];
    });
    const crossing = prober?.crossings[crossedBefore]?.detail;
    if (crossing)
      checks.push({ name, outcome: 'fail', detail: outcome === 'fail' ? `${detail} ${crossing}` : crossing });
    else checks.push({ name, outcome, detail });
    return !ended;
  };

  const chosen = CHOOSABLE_CHECKS.filter((name) => options.checks?.includes(name) ?? true);
  const runnable = chosen.filter((name) => name !== 'cache' || keys.A !== keys.B);
  const needsSizes = chosen.some((name) => name !== 'cache');
  const ready = await run('control', async () => {
    const { model, known } = await findSizes(http, options, !needsSizes);
    const markers = new Markers(seededRandom(seed, 0));
    prober = new Prober(
      new Client(http, markers, model, options.extraBody ?? {}),
      markers,
      known,
      maxTokens ?? REPLY_TOKENS.usual,
      timeoutMs !== undefined,
    );
    return control(prober, maxTokens !== undefined);
  });
  if (ready && prober) {
    const later = { wrap, 'over-length': overLength, aborts, cache: (each: Prober) => cache(each, seed) };
    for (const name of runnable.flatMap((each) => (each === 'over-length' ? (['wrap', each] as const) : each)))
      if (!(await run(name, later[name].bind(null, prober)))) break;
  }
  const whyNotRun = (name: ChoosableCheck): string => {
    if (!chosen.includes(name)) return 'It was not among the checks chosen.';
    if (runnable.includes(name)) return 'An earlier check could not go on.';
    return `It needs two different tenants’ keys, in ${keyNames?.A} and ${keyNames?.B}.`;
  };
  const notRun = CHOOSABLE_CHECKS.filter((name) => !checks.some((check) => check.name === name));
  // A check that was asked for by name cannot be left out of a pass.
  const outcomes = [
    ...checks.map((check) => check.outcome),
    ...(notRun.some((name) => options.checks?.includes(name)) ? ['inconclusive'] : []),
  ];
  const outcome = (['fail', 'inconclusive'] as const).find((worse) => outcomes.includes(worse));
  const crossed = [...new Set(prober?.crossings.map(({ marker }) => marker.words.join(' ')))];
  return {
    outcome: outcome ?? 'pass',
    seed,
    sizes: prober ? sizesOf(prober.known) : null,
    requests: http.sent,
    checks,
    notRun: notRun.map((name) => ({ name, why: whyNotRun(name) })),
    crossed,
  };
}
