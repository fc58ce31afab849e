// The regression test. It fails on a 200 that prefill cannot have earned, or a marker that crosses.
// It passes only on prefill's own refusal. Whether a model answers well is never evidence.
import { seededRandom } from '../../base/random';
import { aborts } from './checks/aborts';
import { control } from './checks/control';
import { overLength } from './checks/over-length';
import { wrap } from './checks/wrap';
import { Client } from './client';
import { type Connection, Ended, Http, Interrupted } from './http';
import { Markers } from './markers';
import { type Conclusion, type ProbeOutcome, Prober, REPLY_TOKENS } from './prober';
import { findSizes, type Overrides, type Sizes, sizesOf } from './sizes';

/** Node's fetch gives up on its own after this long. */
export const LONGEST_TIMEOUT_SECONDS = 300;

interface ProbeCheck {
  /** Programs match on these, so none is ever renamed. */
  name: 'control' | 'wrap' | 'over-length' | 'aborts';
  outcome: ProbeOutcome;
  detail: string;
}

export interface ProbeResult {
  outcome: ProbeOutcome;
  seed: number;
  sizes: Sizes | null;
  requests: number;
  checks: ProbeCheck[];
  /** Our own markers that came back to a prompt that did not hold them. */
  crossed: string[];
}

export interface ProbeOptions extends Omit<Connection, 'timeoutMs'>, Overrides {
  seed: number;
  timeoutMs?: number;
  maxTokens?: number;
  extraBody?: Record<string, unknown>;
  onStart?(check: ProbeCheck['name']): void;
}

export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const { url, keys, seed, timeoutMs, maxTokens } = options;
  const http = new Http({ url, keys, timeoutMs: timeoutMs ?? 1000 * LONGEST_TIMEOUT_SECONDS });
  const checks: ProbeCheck[] = [];
  let prober: Prober | undefined;

  /** Whether later checks can run. */
  const run = async (name: ProbeCheck['name'], check: () => Promise<Conclusion>): Promise<boolean> => {
    options.onStart?.(name);
    const crossedBefore = prober?.crossings.length ?? 0;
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

  const ready = await run('control', async () => {
    const { model, known } = await findSizes(http, options);
    const markers = new Markers(seededRandom(seed, 0));
    prober = new Prober(
      new Client(http, markers, model, options.extraBody ?? {}),
      markers,
      known,
      maxTokens ?? REPLY_TOKENS.usual,
    );
    return control(prober, maxTokens !== undefined);
  });
  if (ready && prober) {
    const later = { wrap, 'over-length': (each: Prober) => overLength(each, timeoutMs !== undefined), aborts };
    for (const name of ['wrap', 'over-length', 'aborts'] as const) {
      if (!(await run(name, later[name].bind(null, prober)))) break;
    }
  }
  const outcome = (['fail', 'inconclusive'] as const).find((worse) => checks.some((check) => check.outcome === worse));
  const crossed = [...new Set(prober?.crossings.map(({ marker }) => marker.words.join(' ')))];
  return {
    outcome: outcome ?? 'pass',
    seed,
    sizes: prober ? sizesOf(prober.known) : null,
    requests: http.sent,
    checks,
    crossed,
  };
}
