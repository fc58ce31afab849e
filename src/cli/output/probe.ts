import colours from 'picocolors';
import { capitalise, count, listNames } from '../../base/format';
import type { ProbeReport } from '../../node/contract';
import { REQUEST_BUDGET } from '../../tools/probe/http';
import { formatJunit } from '../junit';
import { hanging } from '../terminal';

const LOOKS = {
  pass: { paint: colours.green, mark: '✓' },
  fail: { paint: colours.red, mark: '✗' },
  inconclusive: { paint: colours.yellow, mark: '?' },
};

const PASSES: Record<string, string> = {
  'over-length': 'prefill itself refused the prompts over its limit',
  aborts: 'no hang-up changed a reply',
  cache: 'neither key could see the other in the cache',
};

function headline({ result, checks }: ProbeReport): string {
  if (result === 'inconclusive') return 'Inconclusive. No leak was seen, but that is not a pass.';
  if (result === 'pass') return `Pass. ${capitalise(listNames(checks.flatMap(({ name }) => PASSES[name] ?? [])))}.`;
  const harms = checks
    .filter(({ outcome }) => outcome === 'fail')
    .map(({ name }) =>
      name === 'cache'
        ? 'One tenant can tell which prompts another has sent.'
        : 'A reply was built from something other than its own prompt.',
    );
  return ['Fail.', ...new Set(harms)].join(' ');
}

/** An inconclusive check is an error, not a skip, so that no dashboard shows it green. */
export function probeJunit({ result, seed, checks, notRun, notProved }: ProbeReport): string {
  const ran = checks.map(({ name, outcome, detail }) => ({
    name,
    failure: outcome === 'fail' ? detail : null,
    error: outcome === 'inconclusive' ? `Inconclusive. ${detail}` : undefined,
    output: detail,
  }));
  const isToBlame = result === 'inconclusive' && ran.every(({ error }) => !error);
  const left = notRun.map(({ name, why }) => ({
    name,
    failure: null,
    [isToBlame ? 'error' : 'skipped']: `Not run. ${why}`,
    output: why,
  }));
  const properties = { result, seed: String(seed), notProved: notProved.join(' ') };
  return formatJunit('kvlab probe', [{ name: 'probe', className: 'probe', properties, cases: [...ran, ...left] }]);
}

export function formatProbe(report: ProbeReport, width: number): string {
  const { result, sizes, checks, notRun, requests, seed } = report;
  const aim = sizes
    ? `Context ${count(sizes.contextTokens)}, prefill pool ${count(sizes.prefillPoolTokens)}, decode pool ${sizes.decodePoolTokens ? count(sizes.decodePoolTokens) : 'unknown'}. `
    : '';
  const limits = report.notProved.map((line) => hanging('  - ', line, width));
  return [
    colours.dim(`${aim}${requests} of at most ${count(REQUEST_BUDGET)} requests, seed ${seed}.`),
    ...checks.map(({ name, outcome, detail }) =>
      hanging(LOOKS[outcome].paint(`${LOOKS[outcome].mark} ${name.padEnd(13)}`), detail, width),
    ),
    ...notRun.map(({ name, why }) => hanging(colours.dim(`- ${name.padEnd(13)}`), `Not run. ${why}`, width)),
    '',
    colours.bold(LOOKS[result].paint(hanging('', headline(report), width))),
    ...(limits.length > 0 ? ['It did not prove:', ...limits] : []),
  ].join('\n');
}
