// Why a request got no answer, and what would give it one.

import type { LaneResult, RequestResult } from '../audit/results';
import { count, listNames, plural } from '../base/format';
import { required } from '../base/required';
import { checkContext, limitFor, NO_DEFENCES } from '../protocol/config';
import { ofRole, poolField, workerOf } from '../protocol/fleet';
import { pagesFor } from '../protocol/pages';
import { rulesOf } from '../protocol/rules';
import type { Shortage, Stall } from '../protocol/stall';
import { nameMessage } from './narration';

export interface StuckReason {
  /** Null if no worker has it any more. */
  worker: string | null;
  queue: Stall['queue'] | null;
  /** For a queue that waits for room: what its first request needs, and what the pool has. */
  neededTokens: number | null;
  availableTokens: number | null;
  /** The field of the scenario to change, and a value that ends this wait. For `faults` there is none: remove the `lose`. */
  setting: string;
  value: number | boolean | null;
  message: string;
}

type Cause = Pick<StuckReason, 'setting' | 'value'> & { why: string; remedy: string };

/** Null for a request that was answered, or never sent. */
export function explainStuck(request: RequestResult, lane: LaneResult): StuckReason | null {
  const { status, pair, stall } = request;
  if (status !== null || pair === null) return null;
  const { why, remedy, ...setting } = causeOf(request, lane);
  const where = stall ? `It waits ${placeOf(stall)}` : 'Its client waits at the router';
  return {
    worker: stall?.worker ?? null,
    queue: stall?.queue ?? null,
    neededTokens: stall?.shortage?.neededTokens ?? null,
    availableTokens: stall?.shortage?.availableTokens ?? null,
    ...setting,
    message: `${where}${why} ${remedy}`,
  };
}

export function placeOf({ worker, queue }: Stall): string {
  return queue === 'handshake' ? `on ${worker} for its other worker` : `in ${worker}’s ${queue} queue`;
}

/** `waiters` are the requests that have been traced to this one so far, which may wait on each other in a circle. */
function causeOf(request: RequestResult, lane: LaneResult, waiters: readonly number[] = []): Cause {
  const { stall, errorFrom, lostMessage } = request;
  if (errorFrom === 'prefill' && lane.config.routerCancels === false) {
    const why = '. Prefill has ended it with an error, and this router does not pass that on.';
    return { setting: 'routerCancels', value: true, why, remedy: 'Set routerCancels to true.' };
  }
  if (stall?.shortage) return lackOfRoom(request, stall, stall.shortage, lane, [...waiters, request.request]);
  const { message, from, to } = required(lostMessage, 'reason for a request to be stuck');
  const why = `, because a message from ${from} to ${to} was lost: ${nameMessage(message)}.`;
  return { setting: 'faults', value: null, why, remedy: `Remove the lose fault of ${request.id}.` };
}

function lackOfRoom(
  { request }: RequestResult,
  stall: Stall,
  shortage: Shortage,
  lane: LaneResult,
  waiters: readonly number[],
): Cause {
  const { config, requests } = lane;
  const { first, promptTokens, neededTokens, availableTokens, fitsAlone, keptBy, hasHolds } = shortage;
  const worker = workerOf(config, stall.worker);
  const nameOf = (index: number): string => required(requests[index], 'request').id;
  const room = `room for ${plural(neededTokens, 'token')}`;
  const wait = `${first === request ? ` for ${room}` : ` behind ${nameOf(first)}, which needs ${room}`}, and the pool has ${count(availableTokens)} free.`;
  const poolTokens = worker.poolPages * config.pageTokens;
  const enough = poolTokens + pagesFor(neededTokens - availableTokens, config.pageTokens) * config.pageTokens;
  const setting = poolField(worker, config);
  const largerPool = { setting, value: enough, remedy: `Raise ${setting} to ${count(enough)}.` };
  const blocker = requests.find(
    (each) => each.status === null && keptBy.includes(each.request) && !waiters.includes(each.request),
  );
  if (fitsAlone && blocker)
    return {
      ...causeOf(blocker, lane, waiters),
      why: `${wait} The rest is kept for ${blocker.id}, which is stuck too.`,
    };
  if (fitsAlone) {
    const why = `${wait} The rest is kept for ${listNames(keptBy.map(nameOf))}, and never comes back.`;
    const timer = { setting: 'holdMs', value: NO_DEFENCES.holdMs, remedy: 'Set holdMs, so that a hold ends.' };
    const policy = { setting: 'policy', value: null, remedy: 'Have shouldRelease free them at some event.' };
    return { why, ...(hasHolds ? (lane.decisions?.includes('shouldRelease') ? policy : timer) : largerPool) };
  }
  if (worker.role === 'decode') {
    const [reserve, value] = [rulesOf(config).roomToDecode(0, 0), largestReserve(lane)];
    const why = `${wait} SGLang’s rules keep ${count(reserve)} in reserve for each request.`;
    return {
      setting: 'reservedDecodeTokens',
      value,
      why,
      remedy: `Lower reservedDecodeTokens to ${count(value)} or less.`,
    };
  }
  const why = `${wait} SGLang’s rules want more than a page to spare beyond the prompt.`;
  if (promptTokens === required(requests[first], 'request').promptTokens || !config.defences.autoTruncate)
    return { why, ...largerPool };
  const remedy = 'Auto-truncate cut it to a length that can never begin, so turn autoTruncate off.';
  return { setting: 'autoTruncate', value: false, why, remedy };
}

/** What leaves room for every prompt of the lane that decode accepts, so that freeing one request does not just stick the next. */
function largestReserve({ config, requests }: LaneResult): number {
  const spare = ofRole(config, 'decode').map(({ poolPages }) => {
    const poolTokens = poolPages * config.pageTokens;
    const limit = limitFor(config.contextTokens, poolTokens);
    const overLimit = config.defences.autoTruncate ? limit : 1;
    const seen = requests.map((each) =>
      checkContext(config, each) ? 1 : each.promptTokens < limit ? each.promptTokens : overLimit,
    );
    return poolTokens - seen.reduce((a, b) => Math.max(a, b));
  });
  return Math.min(...spare);
}
