import colours from 'picocolors';
import { sum } from '../../base/collections';
import { count, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { quotesJson } from '../../node/run-json';
import { describeRunner } from '../../text/lanes';
import { QUOTE_CAVEAT } from '../../text/verdicts';
import type { LaneTally, Tally } from '../../tools/trials/trials';
import { hanging, shorten, table, wrap } from '../terminal';
import { replyLines } from './quotes';

const EXAMPLES = 3;
const EXAMPLE_CHARACTERS = 200;

export function countTrialFindings({ lanes }: Tally): number {
  return sum(lanes.map((lane) => lane.findings));
}

/** The output of `kvlab run --trials --json`. Programs depend on every field here. */
export function trialsJson({ model, backend, backendDetail, trials, seed, request, lanes }: Tally) {
  return {
    version: 1,
    model,
    backend,
    backendDetail,
    trials,
    seed,
    request,
    lanes: lanes.map(({ replies, ...counts }) => ({
      ...counts,
      replies: replies.map(({ status, verdict, pieces, exposedTenants, quotes }) => ({
        status,
        verdict,
        text: pieces.join(''),
        exposedTenants,
        quotes: quotesJson(quotes),
      })),
    })),
  };
}

export function formatTrials(tally: Tally, width: number): string {
  const { lanes, trials } = tally;
  const row = (label: string, amountIn: (lane: LaneTally) => number): string[] => [
    label,
    ...lanes.map((lane) => `${count(amountIn(lane))} of ${count(trials)}`),
  ];
  const others = [
    ...new Set(lanes.flatMap((lane) => Object.keys(lane.notExposed))),
  ] as (keyof LaneTally['notExposed'])[];
  const findings = countTrialFindings(tally);
  const paragraph = (text: string): string[] => wrap(text, width);
  return [
    ...paragraph(colours.bold(printable(`${tally.title}: ${plural(trials, 'trial')}`))),
    ...paragraph(
      printable(
        `Each trial gives the other requests new invented messages, from seed ${tally.seed}, and counts the reply to ${tally.request}.`,
      ),
    ),
    ...paragraph(colours.dim(printable(describeRunner(tally)))),
    '',
    ...table([
      ['', ...lanes.map(({ name }) => colours.bold(shorten(name, 24)))],
      row('Quoted another tenant', (lane) => lane.quoted),
      row('Exposed, without a quote', (lane) => lane.exposedWithoutQuote),
      row('Exposed, and empty', (lane) => lane.empty),
      ...others.map((verdict) => row(`Not exposed: ${verdict}`, (lane) => lane.notExposed[verdict] ?? 0)),
    ]),
    '',
    ...lanes.flatMap((lane) => examples(lane, width)),
    ...paragraph(QUOTE_CAVEAT),
    ...(findings > 0 ? [colours.red(`${plural(findings, 'finding')}: harm in a lane that expects none.`)] : []),
  ].join('\n');
}

/** The first few as they came, not the best. */
function examples({ name, replies, quoted, exposedWithoutQuote, empty }: LaneTally, width: number): string[] {
  if (quoted + exposedWithoutQuote + empty === 0) return [];
  const lines = replies.slice(0, EXAMPLES).flatMap((reply, index) => {
    const [said, ...sources] = replyLines(reply, EXAMPLE_CHARACTERS, colours.red);
    return [
      hanging(`  ${index + 1}. `, `${reply.verdict}: ${said}`, width),
      ...sources.map((source) => hanging('     ', source, width)),
    ];
  });
  const which = replies.length > EXAMPLES ? `The first ${EXAMPLES} replies` : 'The replies';
  return [...wrap(`${which} in lane ${printable(name)}, where «» marks a quote:`, width), ...lines, ''];
}
