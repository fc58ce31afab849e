import type { Engine } from '../../engine/engine';
import { awaitsRequest } from '../../engine/links';
import { type EngineConfig, poolTokens } from '../../protocol/config';
import { pagesFor } from '../../protocol/pages';
import { transferMs } from '../../run/durations';
import type { PlannedRequest } from '../../scenario/types';

export const ALWAYS_ASSUMED = [
  'Requests arrive in the order of their times, or else as listed, with any gaps.',
  'Only the faults listed can happen. Each may strike at any point, or not at all.',
  'Messages on one link keep their order, and arrive unless a fault drops them.',
  'Checksums, canaries and tags are ideal comparisons.',
];

/** A request with no time of its own comes after all that are listed before it. */
export function arrivalOrder(requests: readonly PlannedRequest[]): number[] {
  const timeOf = (index: number): number =>
    requests[index]?.at ?? Math.max(0, ...requests.slice(0, index).map(({ at }) => at ?? 0));
  return requests.map((_, index) => index).sort((a, b) => timeOf(a) - timeOf(b));
}

export const HOLD_ASSUMPTION =
  "A hold outlasts the writes in flight: its timer ends only after the request's last write has landed.";

/** A request whose own slow transfer takes as long as the hold. The search will not assume what the scenario denies. */
export function outlastsHold(config: EngineConfig, requests: readonly PlannedRequest[]): PlannedRequest | undefined {
  const { holdMs, maxTransferPages } = config.defences;
  return requests.find(({ promptTokens, faults }) => {
    const tokens = Math.min(promptTokens, config.chunkTokens, poolTokens(config, 'prefill'));
    const pages = Math.min(pagesFor(tokens, config.pageTokens), maxTransferPages ?? Number.POSITIVE_INFINITY);
    return holdMs !== null && transferMs(pages, config.pageTokens, faults) >= holdMs;
  });
}

/** Whether prefill has a write for the request on its way, or may yet post one. */
export function mayStillWrite({ prefills, links, wire }: Engine, request: number): boolean {
  return (
    wire.has(request) || prefills.some(({ id, requests }) => requests.has(request) || awaitsRequest(links, id, request))
  );
}
