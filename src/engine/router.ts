import { type Envelope, type RequestError, type RequestSpec, statusOf } from '../trace/messages';
import { SIDES } from '../trace/pages';
import type { Turn } from './turn';

export interface Router {
  /** Requests whose clients are still waiting. */
  open: number[];
}

/** Both workers get the whole request at once. Each validates it alone. */
export function arrive(router: Router, spec: RequestSpec, turn: Turn): void {
  router.open.push(spec.request);
  turn.emit({ kind: 'arrived', ...spec });
  for (const side of SIDES) turn.send(side, { kind: 'request', ...spec });
}

export function receive(router: Router, { from, message }: Envelope, turn: Turn): void {
  const { request } = message;
  if (!router.open.includes(request)) return;
  if (message.kind === 'finished') answer(router, request, null, turn);
  if (message.kind === 'error') {
    answer(router, request, message.error, turn);
    turn.send(from === 'prefill' ? 'decode' : 'prefill', { kind: 'abort', request });
  }
}

function answer(router: Router, request: number, error: RequestError | null, turn: Turn): void {
  router.open = router.open.filter((open) => open !== request);
  turn.emit({ kind: 'answered', request, status: statusOf(error), error });
}
