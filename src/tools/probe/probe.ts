// The marker regression test. It passes only on evidence that it reached prefill's rejection on a pool full of markers.
import { seededRandom } from '../../base/random';
import { type Conclusion, MarkerTest, type ProbeOutcome } from './checks';
import { Client, type Connection, Interrupted } from './client';
import { Markers } from './markers';
import { findSizes, type Sizes } from './sizes';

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
  /** Our own markers that reached the other tenant. */
  crossed: string[];
}

export interface ProbeOptions extends Connection {
  seed: number;
  model?: string;
  sizes: Partial<Sizes>;
  onStart?(check: ProbeCheck['name']): void;
}

export async function probe(options: ProbeOptions): Promise<ProbeResult> {
  const markers = new Markers(seededRandom(options.seed, 0));
  const client = new Client(options, markers);
  const checks: ProbeCheck[] = [];
  let sizes: Sizes | null = null;
  let test: MarkerTest | undefined;
  const run = async (name: ProbeCheck['name'], check: () => Promise<Conclusion>): Promise<boolean> => {
    options.onStart?.(name);
    const crossedBefore = test?.crossings.length ?? 0;
    const [outcome, detail, interrupted] = await check().catch((error): [ProbeOutcome, string, true] => {
      if (error instanceof Interrupted) return ['inconclusive', error.message, true];
      throw error;
    });
    const crossing = test?.crossings[crossedBefore];
    checks.push(crossing ? { name, outcome: 'fail', detail: crossing.detail } : { name, outcome, detail });
    return !interrupted;
  };
  const ready = await run('control', async () => {
    sizes = await findSizes(client, options.sizes, options.model);
    test = new MarkerTest(client, markers, sizes);
    return test.control();
  });
  const steps =
    test && ready
      ? ([
          ['wrap', test.wrap],
          ['over-length', test.overLength],
          ['aborts', test.aborts],
        ] as const)
      : [];
  for (const [name, check] of steps) if (!(await run(name, check))) break;
  const outcome = (['fail', 'inconclusive'] as const).find((worse) => checks.some((check) => check.outcome === worse));
  const crossed = [...new Set(test?.crossings.map(({ marker }) => marker.words.join(' ')))];
  return { outcome: outcome ?? 'pass', seed: options.seed, sizes, requests: client.sent, checks, crossed };
}
