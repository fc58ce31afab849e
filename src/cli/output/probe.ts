import colours from 'picocolors';
import { count } from '../../base/format';
import { REQUEST_BUDGET } from '../../tools/probe/http';
import type { ProbeResult } from '../../tools/probe/probe';
import { formatJunit } from '../junit';
import { hanging } from '../terminal';

const LOOKS = {
  pass: {
    paint: colours.green,
    mark: '✓',
    headline: 'Pass. Prefill itself refused the prompts over its limit, and no marker crossed.',
  },
  fail: {
    paint: colours.red,
    mark: '✗',
    headline: 'Fail. A reply was built from something other than its own prompt.',
  },
  inconclusive: {
    paint: colours.yellow,
    mark: '?',
    headline: 'Inconclusive. No marker crossed, but that is not a pass.',
  },
};

function notProved({ outcome, sizes }: ProbeResult): string[] {
  if (outcome !== 'pass') return [];
  return [
    'That other rejections by prefill are safe. Only length was tried.',
    'That there is no race. A few aborts at rough times seldom hit one.',
    'Anything about workers that the router did not pick, or about prefix caches, leases and failed transfers.',
    'That a stream is refused as cleanly. Some routers leave one hanging.',
    ...(sizes?.decodePoolTokens ? [] : ['That decode’s pool wrapped. Its size was assumed: give --decode-pool.']),
  ];
}

/** The output of `kvlab probe --json`. Programs read it, so a change needs its upgrade step in CHANGELOG.md. */
export function probeJson(result: ProbeResult) {
  const { outcome, seed, sizes, requests, checks, crossed } = result;
  return { version: 1, result: outcome, seed, sizes, requests, checks, crossed, notProved: notProved(result) };
}

/** An inconclusive check is an error, not a skip, so that no dashboard shows it green. */
export function probeJunit(result: ProbeResult): string {
  const cases = result.checks.map(({ name, outcome, detail }) => ({
    name,
    failure: outcome === 'fail' ? detail : null,
    error: outcome === 'inconclusive' ? `Inconclusive. ${detail}` : undefined,
    output: detail,
  }));
  const properties = { result: result.outcome, seed: String(result.seed), notProved: notProved(result).join(' ') };
  return formatJunit('kvlab probe', [{ name: 'probe', className: 'probe', properties, cases }]);
}

export function formatProbe(result: ProbeResult, width: number): string {
  const { outcome, sizes, checks, requests, seed } = result;
  const aim = sizes
    ? `Context ${count(sizes.contextTokens)}, prefill pool ${count(sizes.prefillPoolTokens)}, decode pool ${sizes.decodePoolTokens ? count(sizes.decodePoolTokens) : 'unknown'}. `
    : '';
  const limits = notProved(result).map((line) => hanging('  - ', line, width));
  return [
    colours.dim(`${aim}${requests} of at most ${REQUEST_BUDGET} requests, seed ${seed}.`),
    ...checks.map(({ name, outcome, detail }) =>
      hanging(LOOKS[outcome].paint(`${LOOKS[outcome].mark} ${name.padEnd(13)}`), detail, width),
    ),
    '',
    colours.bold(LOOKS[outcome].paint(LOOKS[outcome].headline)),
    ...(limits.length > 0 ? ['It did not prove:', ...limits] : []),
  ].join('\n');
}
