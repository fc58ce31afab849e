// One page about a run, for a review board.

import type { JSX } from 'preact';
import { version } from '../../../package.json';
import { didHarm, endedBadly, wasCutShort } from '../../audit/report';
import { countFindings, type LaneResult, type RequestResult, type RunResult } from '../../audit/results';
import { count, listNames, plural } from '../../base/format';
import { printable } from '../../base/printable';
import { required } from '../../base/required';
import { fateIn, lengthBands } from '../../engine/lengths';
import { ofRole } from '../../protocol/fleet';
import { isTrained } from '../../protocol/models';
import type { Role } from '../../protocol/workers';
import type { Plan } from '../../scenario/types';
import { describeError } from '../../text/errors';
import { withExtras } from '../../text/extras';
import { describeBackend, describeLane, describePools } from '../../text/lanes';
import { quotedRequests } from '../../text/quotes';
import { explainStuck } from '../../text/stuck';
import { describeRoute, describeWork, explainVerdict, QUOTE_CAVEAT } from '../../text/verdicts';
import { shorten } from '../terminal';
import { renderSheet } from './sheet';

/** What fits on one sheet. */
const MOST = { cards: 4, quotedRequests: 2, replyCharacters: 200, descriptionCharacters: 400 };

export function formatReport(run: RunResult, plan: Plan, command: string): string {
  return renderSheet(`${printable(run.title)}: simulation report`, <Report run={run} plan={plan} command={command} />);
}

function Report({ run, plan, command }: { run: RunResult; plan: Plan; command: string }): JSX.Element {
  const findings = countFindings(run);
  const healthy = healthyRequests(run, plan);
  const cutShort = run.lanes.flatMap((lane) => lane.requests).filter(wasCutShort).length;
  const lanesWhere = (harmed: boolean): string =>
    listNames(
      run.lanes.filter(({ requests }) => requests.some(didHarm) === harmed).map(({ name }) => `“${shorten(name, 24)}”`),
    );
  const [harmedLanes, soundLanes] = [lanesWhere(true), lanesWhere(false)];
  return (
    <>
      <h1>{printable(run.title)}</h1>
      <p class="simulated">
        <b>This is a simulation.</b> It ran a model of a serving engine, with{' '}
        {isTrained(run.model) ? shorten(run.model, 80) : 'a toy language model'} and invented tenants and secrets. It
        shows how a failure and its fix behave, and is no evidence about any real deployment.
      </p>
      {run.description && <p>{shorten(run.description, MOST.descriptionCharacters)}</p>}
      <p>
        <b>
          {harmedLanes && `Requests were harmed in ${harmedLanes}. `}
          {soundLanes && `None was harmed in ${soundLanes}.`}
        </b>{' '}
        {findings > 0 ? (
          <b class="bad">The scenario does not expect {plural(findings, 'result')} here.</b>
        ) : (
          'That is what the scenario expects.'
        )}
      </p>
      <h2>Lanes</h2>
      <table>
        <thead>
          <tr>
            {['Lane', 'Context', 'Prefill pool', 'Decode pool', 'Harmed', 'Healthy traffic served'].map((heading) => (
              <th key={heading}>{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {run.lanes.map((lane) => (
            <LaneRow key={lane.name} lane={lane} healthy={healthy} />
          ))}
        </tbody>
      </table>
      <small>
        Every lane gets the same {plural(plan.requests.length, 'request')}. A healthy one has no injected fault and is
        within every lane’s limits; it counts as served only if its answer is correct. Sizes are in tokens.
        {cutShort > 0 && ` Decode’s pool cut ${count(cutShort)} of the replies short.`}
      </small>
      <BeforeAndAfter run={run} />
      <h2>To run it again</h2>
      <code>{printable(command)}</code>
      <small>
        KV Leak Lab {version}, seed {plan.scenario.seed}, on {printable(describeBackend(run))}. With this release, the
        webgpu and cpu back ends give these SHA-256 digests of each lane’s events and tokens
        {isTrained(run.model) && ', unless a GPU’s rounding tips a near tie'}
        {run.backend === 'symbolic' && ' (symbolic, used here, has no tokens and gives its own)'}:
      </small>
      <code>{run.lanes.map(({ digest, name }) => `${digest}  ${shorten(name, 24)}`).join('\n')}</code>
    </>
  );
}

function healthyRequests({ lanes }: RunResult, { requests }: Plan): number[] {
  return requests.flatMap(({ faults, promptTokens, maxTokens }, index) => {
    // Under the simple rules, as a request that only hangs is a healthy one that was not served.
    const fits = lanes.every(({ config }) => {
      const smallest = (role: Role) => ({
        poolTokens: config.pageTokens * Math.min(...ofRole(config, role).map(({ poolPages }) => poolPages)),
      });
      const bands = lengthBands(
        { ...config, rules: 'simple', prefill: smallest('prefill'), decode: smallest('decode') },
        { maxTokens },
      );
      return fateIn(bands, promptTokens) === 'fits';
    });
    return fits && faults.length === 0 ? [index] : [];
  });
}

function LaneRow({ lane: { name, config, requests }, healthy }: { lane: LaneResult; healthy: number[] }): JSX.Element {
  const harms = requests.filter(didHarm).map(({ verdict }) => verdict);
  const served = healthy.filter((index) => ['correct', 'revealed'].includes(requests[index]?.verdict ?? '')).length;
  return (
    <tr>
      <td>
        <b>{shorten(name, 24)}</b> <small>{describeLane(config, requests)}</small>
      </td>
      {[count(config.contextTokens), describePools(config, 'prefill'), describePools(config, 'decode')].map(
        (tokens, index) => (
          <td key={index}>{tokens}</td>
        ),
      )}
      <td class={harms.length > 0 ? 'bad' : 'good'}>
        <b>
          {listNames(
            [...new Set(harms)].map((harm) => `${count(harms.filter((each) => each === harm).length)} ${harm}`),
          ) || 'none'}
        </b>
      </td>
      <td class={served < healthy.length ? 'bad' : ''}>
        {count(served)} of {count(healthy.length)}
      </td>
    </tr>
  );
}

/** The requests that were harmed come first, and then those that were refused or cut short. */
function BeforeAndAfter({ run: { lanes, model } }: { run: RunResult }): JSX.Element | null {
  const rows = required(lanes[0], 'lane').requests.map((_, index) =>
    lanes.map((lane) => required(lane.requests[index], 'request')),
  );
  const gravity = (row: RequestResult[]): number =>
    Math.max(
      ...row.map((each) => (each.verdict === 'leaked' ? 3 : endedBadly(each) ? 2 : Number(each.verdict !== 'correct'))),
    );
  const notable = rows.filter((row) => gravity(row) > 0).sort((a, b) => gravity(b) - gravity(a));
  // A long table of lanes leaves room for one row of cards.
  const cards = lanes.length > MOST.cards ? MOST.cards / 2 : MOST.cards;
  const laneCount = Math.min(lanes.length, cards);
  const shown = notable.slice(0, Math.floor(cards / Math.max(2, laneCount)));
  if (shown.length === 0) return null;
  return (
    <>
      <h2>Before and after</h2>
      {shown.map((row) => {
        const { id, tenant, promptTokens, ...extras } = required(row[0], 'request');
        return (
          <>
            <p>
              Request <b>{printable(id)}</b> from {printable(tenant)}, {plural(promptTokens, 'token')}
              {printable(withExtras(extras))}:
            </p>
            <div class="outcomes">
              {row.slice(0, laneCount).map((request, index) => (
                <Outcome key={index} lane={required(lanes[index], 'lane')} request={request} />
              ))}
            </div>
          </>
        );
      })}
      <small>
        {isTrained(model) ? `Marked words are a quote. ${QUOTE_CAVEAT}` : 'Marked words are another tenant’s.'} A bar is
        the pages that decode reserved, and its solid part those that arrived.
        {(notable.length > shown.length || laneCount < lanes.length) && ' More did not fit here; --json has them all.'}
      </small>
    </>
  );
}

function Outcome({ lane, request }: { lane: LaneResult; request: RequestResult }): JSX.Element {
  const { status, verdict, error, pieces, tokens, pagesReserved, pagesTransferred, decodeSteps } = request;
  let room = MOST.replyCharacters;
  const shown = pieces.filter((piece) => {
    room -= printable(piece).length;
    return room >= 0;
  });
  return (
    <div>
      <b>
        {shorten(lane.name, 24)}:{' '}
        <span class={didHarm(request) ? 'bad' : verdict === 'unsent' ? 'warn' : 'good'}>
          {status ? `HTTP ${status}` : 'No answer'}, {verdict}
        </span>
      </b>
      <small>{shorten(explainVerdict(request), 80)}</small>
      <code>
        {shown.map((piece, index) =>
          tokens[index]?.foreign ? <mark key={index}>{printable(piece)}</mark> : printable(piece),
        )}
        {shown.length < pieces.length && '…'}
        {error && `${shown.length > 0 ? '\n' : ''}${describeError(error)}`}
        {printable(explainStuck(request, lane)?.message ?? '')}
      </code>
      {quotedRequests(request)
        .slice(0, MOST.quotedRequests)
        .map(({ tenant, message }, index) => (
          <small key={index}>
            {shorten(tenant, 24)} had sent: “
            {message.map(({ text, quote }, part) =>
              quote ? <mark key={part}>{printable(text)}</mark> : printable(text),
            )}
            ”
          </small>
        ))}
      {decodeSteps > 0 && (
        <div class="pages">
          <i
            style={{
              width: `max(2px, ${(100 * pagesTransferred) / pagesReserved}%)`,
              display: pagesTransferred > 0 ? 'block' : 'none',
            }}
          />
        </div>
      )}
      <small>{[describeWork(request), describeRoute(request, lane.config)].filter(Boolean).join('; ')}</small>
    </div>
  );
}
