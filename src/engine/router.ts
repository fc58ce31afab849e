import { required } from '../base/required';
import type { RouterEvent } from '../protocol/events';
import type { Message, Placement, RequestError, RequestSpec } from '../protocol/messages';
import { statusOf } from '../protocol/messages';
import type { Pair, Party } from '../protocol/workers';
import { ROLES } from '../protocol/workers';
import type { Routing } from './routing';
import { changeLoad, choosePair } from './routing';
import type { Turn } from './turn';

export interface Router extends Routing {
  /** Requests whose clients are still waiting. */
  open: Map<number, Pair>;
  /** Patient proxy: requests with no first token yet, whether or not their clients are still there. */
  unstarted: Map<number, Pair>;
}

type RouterTurn = Turn<RouterEvent>;

/** Both workers get the whole request at once. Each validates it alone. */
export function arrive(router: Router, spec: RequestSpec, placement: Placement, turn: RouterTurn): void {
  const pair = choosePair(router, placement, turn.config);
  changeLoad(router, pair, 1);
  router.open.set(spec.request, pair);
  if (turn.config.defences.patientProxy) router.unstarted.set(spec.request, pair);
  turn.emit({ kind: 'arrived', ...spec, pair });
  turn.send(pair.prefill, {
    kind: 'request',
    ...spec,
    peer: pair.decode,
    ...(turn.config.prefixCache && { keys: placement.keys }),
  });
  turn.send(pair.decode, { kind: 'request', ...spec, peer: pair.prefill });
}

export function receive(router: Router, from: Party, message: Message, turn: RouterTurn): void {
  const { request } = message;
  const pair = router.open.get(request) ?? router.unstarted.get(request);
  // Some routers listen to decode alone, which goes on waiting for pages that will never come.
  if (turn.config.routerCancels === false && from === pair?.prefill) return;
  router.unstarted.delete(request);
  if (!pair) return;
  const peer = from === pair.prefill ? pair.decode : pair.prefill;
  if (!router.open.has(request)) {
    // The client left, and the proxy has kept that to itself until now.
    turn.send(message.kind === 'error' ? peer : pair.decode, { kind: 'abort', request });
  } else if (message.kind === 'finished') {
    answer(router, request, null, turn);
  } else if (message.kind === 'error') {
    answer(router, request, message.error, turn);
    turn.send(peer, { kind: 'abort', request });
  }
}

export function disconnect(router: Router, request: number, turn: RouterTurn): void {
  const pair = required(router.open.get(request), 'open request');
  answer(router, request, { code: 'cancelled' }, turn);
  if (router.unstarted.has(request)) return;
  for (const role of ROLES) turn.send(pair[role], { kind: 'abort', request });
}

function answer(router: Router, request: number, error: RequestError | null, turn: RouterTurn): void {
  changeLoad(router, required(router.open.get(request), 'open request'), -1);
  router.open.delete(request);
  turn.emit({ kind: 'answered', request, status: statusOf(error), error });
}
