import type { CheckName, ProbeResult } from './probe';

/** What a pass of each check leaves open. */
const LEFT_OPEN: Partial<Record<CheckName, string[]>> = {
  'over-length': [
    'That other rejections by prefill are safe. Only length was tried.',
    'That a stream is refused as cleanly. Some routers leave one hanging.',
  ],
  aborts: [
    'That there is no race. A write that is late only when the network stalls cannot be provoked from outside.',
    'That SGLang’s hold works, if there is one prefill worker. Its writes land in order, so a late write takes two.',
    'Anything about leases and failed transfers.',
  ],
  cache: [
    'That every pair of keys is kept apart, on every route and in caches on the host or on disk. Only two keys and one route were tried, with repeats that came soon.',
  ],
};

function notProved({ outcome, sizes, checks, notRun }: ProbeResult): string[] {
  if (outcome !== 'pass') return [];
  const needsPool = checks.some(({ name }) => name === 'wrap' || name === 'aborts');
  return [
    ...checks.flatMap(({ name }) => LEFT_OPEN[name] ?? []),
    ...notRun.map(({ name }) => `Anything that the check ${name} looks for, as it was not run.`),
    'Anything about workers that the probe was not told of.',
    ...(needsPool && !sizes?.decodePoolTokens
      ? ['That decode’s pool wrapped. Its size was assumed: give --decode-pool.']
      : []),
  ];
}

/** The output of `kvlab probe --json`. Programs read it, so a change needs its upgrade step in CHANGELOG.md. */
export function probeJson(result: ProbeResult) {
  const { outcome, seed, sizes, requests, checks, notRun, crossed } = result;
  const version = 1 as const;
  return { version, result: outcome, seed, sizes, requests, checks, notRun, crossed, notProved: notProved(result) };
}
