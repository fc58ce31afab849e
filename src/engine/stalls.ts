// Why a request is stuck. This only reads the state, and is asked once nothing more can happen.

import { required } from '../base/required';
import { rulesOf } from '../protocol/rules';
import type { Shortage, Stall } from '../protocol/stall';
import type { Pair } from '../protocol/workers';
import { type DecodeWorker, tokensToAdmit } from './decode';
import { type Engine, findWorker, type Worker } from './engine';
import { availableTokens } from './page-pool';
import { type PrefillWorker, tokensToBegin } from './prefill';

/** Null if neither worker has the request any more, as when the last message to the router was lost. */
export function stallOf(engine: Engine, request: number, pair: Pair): Stall | null {
  const [prefill, decode] = [findWorker(engine, pair.prefill), findWorker(engine, pair.decode)];
  const [onPrefill, onDecode] = [prefill, decode].map(({ requests }) => requests.get(request)?.stage);
  if (onDecode === 'prealloc' && decode.role === 'decode')
    return { worker: decode.id, queue: 'prealloc', shortage: shortageOnDecode(engine, decode) };
  if (onPrefill === 'waiting' && prefill.role === 'prefill')
    return { worker: prefill.id, queue: 'waiting', shortage: shortageOnPrefill(engine, prefill) };
  if (onDecode) return { worker: decode.id, queue: onDecode === 'transfer' ? 'transfer' : 'handshake' };
  return onPrefill ? { worker: prefill.id, queue: 'handshake' } : null;
}

function shortageOnPrefill(engine: Engine, worker: PrefillWorker): Shortage {
  const first = required(worker.requests.get(worker.waitingQueue[0] as number), 'first in the queue');
  const aloneTokens = rulesOf(engine.config).roomToPrefill(first.promptTokens);
  return shortageOf(engine, worker, first, tokensToBegin(worker, first, engine.config), aloneTokens);
}

function shortageOnDecode(engine: Engine, worker: DecodeWorker): Shortage {
  const first = required(worker.requests.get(worker.preallocQueue[0] as number), 'first in the queue');
  const aloneTokens = tokensToAdmit({ ...worker, admitted: 0, promisedPages: 0 }, first, engine.config);
  return shortageOf(engine, worker, first, tokensToAdmit(worker, first, engine.config), aloneTokens);
}

function shortageOf(
  { config }: Engine,
  worker: Worker,
  { request, promptTokens }: { request: number; promptTokens: number },
  neededTokens: number,
  aloneTokens: number,
): Shortage {
  const { pool, poolPages, requests } = worker;
  const withPages = [...requests.values()].filter(({ table }) => table.length > 0).map((entry) => entry.request);
  const leased = worker.role === 'prefill' ? worker.connectorState.leases.keys() : [];
  return {
    first: request,
    promptTokens,
    neededTokens,
    availableTokens: availableTokens(pool, config),
    fitsAlone: aloneTokens <= poolPages * config.pageTokens,
    keptBy: [...withPages, ...pool.holds.keys(), ...leased].sort((a, b) => a - b),
    hasHolds: pool.holds.size > 0,
  };
}
