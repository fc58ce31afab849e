import { type Envelope, type RequestError, type RequestSpec, statusOf } from '../protocol/messages';
import { SIDES } from '../protocol/pages';
import type { Turn } from './turn';

export interface Router {
  /** Requests whose clients are still waiting. */
  open: readonly number[];
  /** Patient proxy: requests with no first token yet, whether or not their clients are still there. */
  unstarted: readonly number[];
}

/** Both workers get the whole request at once. Each validates it alone. */
export function arrive(router: Router, spec: RequestSpec, turn: Turn): void {
  router.open = [...router.open, spec.request];
  if (turn.config.defences.patientProxy) router.unstarted = [...router.unstarted, spec.request];
  turn.emit({ kind: 'arrived', ...spec });
  for (const side of SIDES) turn.send(side, { kind: 'request', ...spec });
}

export function receive(router: Router, { from, message }: Envelope, turn: Turn): void {
  const { request } = message;
  const peer = from === 'prefill' ? 'decode' : 'prefill';
  const wasUnstarted = router.unstarted.includes(request);
  router.unstarted = without(router.unstarted, request);
  if (!router.open.includes(request)) {
    // The client left, and the proxy has kept that to itself until now.
    if (wasUnstarted) turn.send(message.kind === 'error' ? peer : 'decode', { kind: 'abort', request });
    return;
  }
  if (message.kind === 'finished') answer(router, request, null, turn);
  if (message.kind === 'error') {
    answer(router, request, message.error, turn);
    turn.send(peer, { kind: 'abort', request });
  }
}

export function disconnect(router: Router, request: number, turn: Turn): void {
  answer(router, request, { code: 'cancelled' }, turn);
  if (router.unstarted.includes(request)) return;
  for (const side of SIDES) turn.send(side, { kind: 'abort', request });
}

function answer(router: Router, request: number, error: RequestError | null, turn: Turn): void {
  router.open = without(router.open, request);
  turn.emit({ kind: 'answered', request, status: statusOf(error), error });
}

function without(requests: readonly number[], request: number): number[] {
  return requests.filter((other) => other !== request);
}
