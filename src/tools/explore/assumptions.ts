import { handoffOf } from '../../engine/connector/kv-transfer';
import type { Engine, Step } from '../../engine/engine';
import { awaitsRequest } from '../../engine/message-queues';
import type { OwnPolicy } from '../../engine/policy';
import { type EngineConfig, USUAL_LEASE_MS } from '../../protocol/config';
import { isFleet, ofRole } from '../../protocol/fleet';
import { pagesFor } from '../../protocol/pages';
import { delayMs, MESSAGE_MS, transferMs } from '../../run/durations';
import type { PlannedRequest } from '../../scenario/types';

const ALWAYS_ASSUMED = [
  'Requests arrive in the order of their times, with any gaps. One with no time comes after all that are listed before it.',
  'Only the faults listed can happen. Each may strike at any point, or not at all.',
  'Messages on one link keep their order, and arrive unless a fault drops them.',
  'Checksums, canaries and tags are ideal comparisons.',
];

const ANY_WORKER = 'A request that is not pinned may go to any workers, whatever the routing policy.';

const LOSSES_TOGETHER = 'The `lose` faults of one request all strike, or none does.';

const NO_CACHE = 'This lane has no prefix cache, so the policy’s cacheKey was not tested.';

export const HOLD_ASSUMPTION =
  "A hold outlasts the writes in flight: its timer ends only after the request's last write has landed.";

export const LEASE_ASSUMPTION =
  'Heartbeats keep a lease: it lasts until the first arrives, and decode goes on sending them for as long as it waits.';

export interface Assumptions {
  assumptions: string[];
  /** Why an assumption about timers was not made, where a lane has such timers. */
  notAssumed: string | null;
  isRuledOut(engine: Engine, step: Step): boolean;
}

/** A search has no clock, so any timer could end at once. These say which are taken to be long enough. */
export function assumptionsFor(
  config: EngineConfig,
  requests: readonly PlannedRequest[],
  timersMayEnd: boolean,
  policy: OwnPolicy,
): Assumptions {
  const { deferredRelease, holdMs, leaseHeartbeat } = config.defences;
  const slow = outlastsHold(config, requests);
  const brief = requests.some(
    ({ faults }) =>
      (config.leaseMs ?? USUAL_LEASE_MS) <= 2 * MESSAGE_MS + delayMs(faults, ({ what }) => what !== 'pages'),
  );
  const timers = [
    {
      name: 'hold',
      used: (deferredRelease || policy.shouldRelease !== undefined) && holdMs !== null,
      assumption: HOLD_ASSUMPTION,
      denial: slow && `one batch of ${slow.id} takes longer than the hold`,
      rulesOut: (engine: Engine, step: Step) => step.kind === 'expire' && mayStillWrite(engine, step.request),
    },
    {
      name: 'lease',
      used: config.transfer === 'pull' && leaseHeartbeat,
      assumption: LEASE_ASSUMPTION,
      denial: brief && 'it is no longer than a heartbeat takes to come',
      rulesOut: (engine: Engine, step: Step) => step.kind === 'expire-lease' && awaitsDecode(engine, step.request),
    },
  ].filter(({ used }) => used);
  const trusted = timers.filter(({ denial }) => !timersMayEnd && !denial);
  const doubts = timers
    .filter((timer) => !trusted.includes(timer))
    .map(({ name, denial }) => `a ${name} may end at any time, ${timersMayEnd ? 'as asked' : `because ${denial}`}`);
  return {
    assumptions: [
      ...ALWAYS_ASSUMED,
      ...(isFleet(config) ? [ANY_WORKER] : []),
      ...(requests.some(({ faults }) => faults.filter(({ kind }) => kind === 'lose').length > 1)
        ? [LOSSES_TOGETHER]
        : []),
      ...trusted.map(({ assumption }) => assumption),
      ...(policy.cacheKey && !config.prefixCache ? [NO_CACHE] : []),
    ],
    notAssumed: doubts.length > 0 ? `${doubts.join('; ')}.` : null,
    isRuledOut: (engine, step) => trusted.some(({ rulesOut }) => rulesOut(engine, step)),
  };
}

/** Whether the offer of a lease, or decode's answer to it, is on its way. */
function awaitsDecode({ messageQueues }: Engine, request: number): boolean {
  return messageQueues.some(
    ({ from, to, messages }) =>
      from !== 'router' && to !== 'router' && messages.some((message) => message.request === request),
  );
}

/** A request whose own slow transfer takes as long as the hold. The search will not assume what the scenario denies. */
function outlastsHold(config: EngineConfig, requests: readonly PlannedRequest[]): PlannedRequest | undefined {
  const { holdMs, maxTransferPages } = config.defences;
  const poolTokens = Math.max(...ofRole(config, 'prefill').map(({ poolPages }) => poolPages)) * config.pageTokens;
  return requests.find(({ promptTokens, faults }) => {
    const tokens = Math.min(promptTokens, config.chunkTokens, poolTokens);
    const pages = Math.min(pagesFor(tokens, config.pageTokens), maxTransferPages ?? Number.POSITIVE_INFINITY);
    return holdMs !== null && transferMs(pages, config.pageTokens, faults) + delayMs(faults, () => true) >= holdMs;
  });
}

/** Whether prefill has a write for the request on its way, or may yet post one. */
function mayStillWrite({ prefills, messageQueues, kvTransfers }: Engine, request: number): boolean {
  return (
    handoffOf(kvTransfers, request) !== undefined ||
    prefills.some(({ id, requests }) => requests.has(request) || awaitsRequest(messageQueues, id, request))
  );
}
