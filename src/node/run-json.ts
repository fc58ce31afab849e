import { waitMs, wasCutShort } from '../audit/report';
import { isFinding, type QuoteResult, type RunResult } from '../audit/results';
import { workerOf } from '../protocol/fleet';
import { isTrained } from '../protocol/models';
import { describeError } from '../text/errors';
import { explainStuck } from '../text/stuck';
import type { RunReport, RunRequest } from './contract';

export function runJson(run: RunResult): RunReport {
  return {
    version: 1,
    model: run.model,
    backend: run.backend,
    backendDetail: run.backendDetail,
    lanes: run.lanes.map((lane) => ({
      name: lane.name,
      digest: lane.digest,
      cost: lane.cost,
      requests: lane.requests.map(
        (request): RunRequest => ({
          id: request.id,
          tenant: request.tenant,
          status: request.status,
          verdict: request.verdict,
          text: request.pieces.join(''),
          error: request.error && describeError(request.error),
          stuck: explainStuck(request, lane),
          cutShort: wasCutShort(request),
          promptTokens: request.promptTokens,
          prefillWorker: request.pair && workerOf(lane.config, request.pair.prefill).index,
          decodeWorker: request.pair && workerOf(lane.config, request.pair.decode).index,
          cachedTokens: request.cachedTokens,
          hostCachedTokens: request.hostCachedTokens,
          firstTokenMs: waitMs(request),
          pagesReserved: request.pagesReserved,
          pagesTransferred: request.pagesTransferred,
          exposedTenants: request.exposedTenants,
          revealedTenants: request.revealedTenants,
          ...(isTrained(run.model) && { quotes: quotesJson(request.quotes) }),
          alarms: request.alarms,
          expected: request.expected,
          finding: isFinding(request, run.backend),
        }),
      ),
    })),
  };
}

export function quotesJson(quotes: readonly QuoteResult[]) {
  return quotes.map(({ text, tenant, id, message }) => ({ text, tenant, request: id, message }));
}
