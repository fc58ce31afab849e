// What must hold in every order of events. These read the ledger, which is built from events alone.
import { badReads, record } from '../../audit/ledger';
import { plural } from '../../base/format';
import type { Step } from '../../engine/engine';
import type { TraceEvent } from '../../protocol/events';
import { SIDES, type Side } from '../../protocol/pages';
import type { PlannedRequest } from '../../scenario/types';
import type { World } from './world';

export const PROPERTIES = [
  'No request that a client is waiting for reads a slot not written for it.',
  'No page is lost or held twice.',
  'Every request ends with one answer.',
];

export interface Violation {
  kind: 'cross-tenant-read' | 'unwritten-read' | 'page-held-twice' | 'page-lost' | 'no-answer' | 'two-answers';
  message: string;
}

/** Folds one step's events into the world, and returns the worst that they did. */
export function observeStep(
  world: World,
  events: TraceEvent[],
  requests: readonly PlannedRequest[],
): Violation | undefined {
  const found: (Violation | undefined)[] = [];
  const read = (side: Side, request: number, length: number): void => {
    if (world.answers[request] === 0) found.push(checkRead(world, side, request, length, requests));
  };
  for (const event of events) {
    record(world.ledger, event);
    if (event.kind === 'arrived') world.answers[event.request] = 0;
    if (event.kind === 'prefilled' && event.last) read('prefill', event.request, event.position + event.count);
    if (event.kind === 'decoded') {
      for (const [index, request] of event.requests.entries())
        read('decode', request, (event.positions[index] as number) + event.count);
    }
    if (event.kind === 'answered') {
      if (world.answers[event.request])
        found.push({ kind: 'two-answers', message: `${requests[event.request]?.id} is answered twice.` });
      world.answers[event.request] = 1;
    }
  }
  for (const side of SIDES) found.push(checkOwnership(world, side));
  return found.find((violation) => violation?.kind === 'cross-tenant-read') ?? found.find(Boolean);
}

function checkRead(
  world: World,
  side: Side,
  request: number,
  length: number,
  requests: readonly PlannedRequest[],
): Violation | undefined {
  const { slots, origins } = badReads(world.ledger, side, request, length);
  if (slots === 0) return undefined;
  const reader = requests[request];
  const strangers = [...origins]
    .flatMap((origin) => requests[origin] ?? [])
    .filter(({ tenant }) => tenant !== reader?.tenant);
  const message = `${reader?.id} (${reader?.tenant}) reads ${plural(slots, 'slot')} not written for it`;
  if (strangers.length === 0) return { kind: 'unwritten-read', message: `${message}.` };
  const owners = strangers.map(({ id, tenant }) => `${id} (${tenant})`).join(' and ');
  return { kind: 'cross-tenant-read', message: `${message}, with tokens of ${owners} among them.` };
}

/** Each page must be in exactly one place: with the allocator, or with one request. */
function checkOwnership({ engine, ledger }: World, side: Side): Violation | undefined {
  const { free, released } = engine[side].allocator;
  const claims = ledger[side].holders.map((holders) => holders.length);
  for (const page of free.concat(released)) claims[page] = (claims[page] ?? 0) + 1;
  const page = claims.findIndex((count) => count !== 1);
  if (page < 0) return undefined;
  return claims[page] === 0
    ? { kind: 'page-lost', message: `Page ${page} of the ${side} pool is neither free nor held.` }
    : { kind: 'page-held-twice', message: `Page ${page} of the ${side} pool is held, or free to be given out, twice.` };
}

/** Faults may never strike and clients may never call, so a world with only those ahead must be in order. */
export function checkIfAtRest(
  world: World,
  possible: readonly Step[],
  requests: readonly PlannedRequest[],
): Violation | undefined {
  if (possible.some((step) => !OPTIONAL_STEPS.includes(step.kind))) return undefined;
  const unanswered = requests[world.answers.indexOf(0)];
  if (unanswered)
    return { kind: 'no-answer', message: `${unanswered.id} has no answer, and nothing more has to happen.` };
  for (const side of SIDES) {
    const held = world.ledger[side].holders.flat();
    if (held.length === 0) continue;
    const holder = requests[held[0] as number]?.id;
    return {
      kind: 'page-lost',
      message: `${holder} has ended, and ${plural(held.length, `${side} page`)} will never be freed.`,
    };
  }
  return undefined;
}

export const OPTIONAL_STEPS: readonly string[] = ['arrive', 'disconnect', 'release-early', 'release-twice'];
