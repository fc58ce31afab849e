import colours from 'picocolors';
import { didHarm, wasCutShort } from '../../audit/report';
import { countFindings, isFinding, type LaneResult, type RequestResult, type RunResult } from '../../audit/results';
import { count, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { required } from '../../base/required';
import { isTrained } from '../../protocol/models';
import { describeError } from '../../text/errors';
import { withExtras } from '../../text/extras';
import { describeLane, describePools, describeRunner } from '../../text/lanes';
import { explainStuck } from '../../text/stuck';
import {
  describeCut,
  describeExpectation,
  describeRoute,
  describeWork,
  explainVerdict,
  QUOTE_CAVEAT,
} from '../../text/verdicts';
import { columnWidth, sideBySide, wrap } from '../terminal';
import { replyLines } from './quotes';

const MIN_COLUMN_WIDTH = 30;
const MAX_REPLY_CHARACTERS = 400;
/** Past this many requests, those that were correct in every lane are only counted. */
const MAX_ROUTINE_ROWS = 8;
const MAX_ROWS = 40;
const NO_TOKENS = 'This back end computes no tokens, so it cannot tell whether a reply would quote.';

export function formatRun(run: RunResult, width: number): string {
  const requests = required(run.lanes[0], 'lane').requests.map(({ request }) => request);
  const isNotable = (index: number): boolean =>
    run.lanes.some(({ requests }) => {
      const request = required(requests[index], 'request');
      return request.verdict !== 'correct' || request.expected || wasCutShort(request);
    });
  const notable = requests.length > MAX_ROUTINE_ROWS ? requests.filter(isNotable) : requests;
  const lines = [
    ...wrap(colours.bold(printable(run.title)), width),
    ...(run.description ? wrap(printable(run.description), width) : []),
    ...wrap(colours.dim(printable(describeRunner(run))), width),
  ];
  for (const lanes of groupsThatFit(run.lanes, width)) {
    lines.push('', ...formatLanes(run, lanes, notable.slice(0, MAX_ROWS), width));
  }
  const routine = requests.length - notable.length;
  if (routine > 0) lines.push('', `Not shown: ${plural(routine, 'request')}, correct in every lane.`);
  if (notable.length > MAX_ROWS) lines.push('', `${count(notable.length - MAX_ROWS)} more are in the --json output.`);
  if (
    isTrained(run.model) &&
    run.lanes.some(({ requests }) => requests.some((each) => each.exposedTenants.length > 0))
  ) {
    lines.push(
      '',
      ...wrap(colours.dim(run.backend === 'symbolic' ? NO_TOKENS : `«» marks a quote. ${QUOTE_CAVEAT}`), width),
    );
  }
  lines.push('', ...formatOutcome(run).flatMap((line) => wrap(line, width)));
  return lines.join('\n');
}

function groupsThatFit(lanes: LaneResult[], width: number): LaneResult[][] {
  let size = lanes.length;
  while (size > 1 && columnWidth(width, size) < MIN_COLUMN_WIDTH) size--;
  const groups = Math.ceil(lanes.length / size);
  const evenSize = Math.ceil(lanes.length / groups);
  return Array.from({ length: groups }, (_, group) => lanes.slice(group * evenSize, (group + 1) * evenSize));
}

function formatLanes(run: RunResult, lanes: LaneResult[], shown: number[], totalWidth: number): string[] {
  const width = columnWidth(totalWidth, lanes.length);
  const rule = colours.dim('─'.repeat(totalWidth));
  const lines = sideBySide(lanes.map(laneHeading), width);
  for (const index of shown) {
    const request = required(lanes[0]?.requests[index], 'request');
    const { id, tenant, promptTokens } = request;
    const heading = `${colours.bold(printable(id))} from ${printable(tenant)}, ${plural(promptTokens, 'token')}${printable(withExtras(request))}`;
    const withWork = run.lanes.some((lane) => lane.requests[index]?.verdict !== 'correct');
    const cells = lanes.map((lane) => requestCell(required(lane.requests[index], 'request'), lane, withWork));
    lines.push(rule, ...wrap(heading, totalWidth), ...sideBySide(cells, width));
  }
  return [...lines, rule];
}

function laneHeading({ name, config, digest, requests }: LaneResult): string[] {
  return [
    `${colours.bold(printable(name))}: ${describeLane(config, requests)}`,
    colours.dim(
      `prefill ${describePools(config, 'prefill')}, decode ${describePools(config, 'decode')}, digest ${digest.slice(0, 8)}`,
    ),
  ];
}

function requestCell(request: RequestResult, lane: LaneResult, withWork: boolean): string[] {
  const paint = didHarm(request) ? colours.red : request.verdict === 'unsent' ? colours.yellow : colours.green;
  const lines = [`${paint(`${request.status ?? '---'} ${request.verdict}`)}: ${printable(explainVerdict(request))}`];
  if (request.pieces.join('') !== '')
    lines.push(...replyLines(request, MAX_REPLY_CHARACTERS, (quote) => colours.red(colours.bold(quote))));
  if (request.error) lines.push(describeError(request.error));
  const stuck = explainStuck(request, lane);
  if (stuck) lines.push(colours.yellow(printable(stuck.message)));
  const cutShort = describeCut(request);
  if (cutShort) lines.push(colours.yellow(cutShort));
  const route = describeRoute(request, lane.config);
  if (route) lines.push(route);
  if (withWork && request.pair) lines.push(colours.dim(describeWork(request)));
  return lines;
}

function formatOutcome(run: RunResult): string[] {
  const lines = run.lanes.flatMap((lane) =>
    lane.requests.flatMap((request) => {
      const line = `${printable(lane.name)}/${printable(request.id)}: ${describeExpectation(request, run.backend)}`;
      if (isFinding(request, run.backend)) {
        return [colours.red(`✗ ${line}${request.expected || request.keepsPages ? '' : ', which no expect names'}`)];
      }
      return request.expected && request.expected !== 'correct' ? [`${colours.green('✓')} ${line}`] : [];
    }),
  );
  const findings = countFindings(run);
  const verdict = findings === 0 ? 'Every request went as the scenario expects.' : `${plural(findings, 'finding')}.`;
  return [...lines.slice(0, MAX_ROWS), colours.bold(verdict)];
}
