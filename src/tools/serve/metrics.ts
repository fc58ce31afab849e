// /metrics, under SGLang's names. All workers are on one page, told apart by `engine_type`, and in a fleet by `worker`.
import type { DecodeWorker } from '../../engine/decode';
import { type Worker, workersIn } from '../../engine/engine';
import { availableTokens } from '../../engine/page-pool';
import type { PrefillWorker } from '../../engine/prefill';
import { isFleet } from '../../protocol/fleet';
import type { LiveLane } from './live-lane';

/** Undefined for a worker that has no such figure. */
type Metric = [name: string, help: string, read: (worker: Worker) => number | undefined];

export function metricsOf(lane: LiveLane, model: string): string {
  const { config, engine } = lane;
  const poolTokens = (worker: Worker): number => worker.poolPages * config.pageTokens;
  const usedTokens = (worker: Worker): number => poolTokens(worker) - availableTokens(worker.pool, config);
  const onDecode = (read: (worker: DecodeWorker) => number) => (worker: Worker) =>
    worker.role === 'decode' ? read(worker) : undefined;
  const onPrefill = (read: (worker: PrefillWorker) => number) => (worker: Worker) =>
    worker.role === 'decode' ? undefined : read(worker);
  const metrics: Metric[] = [
    ['max_total_num_tokens', 'Tokens that the pool holds.', poolTokens],
    ['context_len', 'Tokens that the context holds.', () => config.contextTokens],
    ['page_size', 'Tokens in a page.', () => config.pageTokens],
    ['num_pages', 'Pages in the pool.', (worker) => worker.poolPages],
    ['num_used_tokens', 'Tokens in pages that are given out.', usedTokens],
    ['token_usage', 'The share of the pool that is given out.', (worker) => usedTokens(worker) / poolTokens(worker)],
    ['num_running_reqs', 'Requests in the batch.', onDecode(({ runningBatch }) => runningBatch.length)],
    ['num_queue_reqs', 'Requests that wait for prefill’s turn.', onPrefill(({ waitingQueue }) => waitingQueue.length)],
    [
      'num_decode_prealloc_queue_reqs',
      'Requests that wait for pages.',
      onDecode(({ preallocQueue }) => preallocQueue.length),
    ],
    [
      'num_decode_transfer_queue_reqs',
      'Requests that hold pages, and wait for them to be filled.',
      onDecode(({ admitted, runningBatch }) => admitted - runningBatch.length),
    ],
    ['num_requests_total', 'Requests served.', onDecode(({ id }) => lane.totalsOf(id).requests)],
    ['num_aborted_requests_total', 'Requests whose clients left.', onDecode(({ id }) => lane.totalsOf(id).aborted)],
    ['prompt_tokens_total', 'Tokens in the prompts served.', onDecode(({ id }) => lane.totalsOf(id).promptTokens)],
    [
      'cached_tokens_total',
      'Of those, tokens from the prefix cache.',
      onDecode(({ id }) => lane.totalsOf(id).cachedTokens),
    ],
    ['generation_tokens_total', 'Tokens in their replies.', onDecode(({ id }) => lane.totalsOf(id).outputTokens)],
  ];
  const lines = metrics.flatMap(([name, help, read]) => [
    `# HELP sglang:${name} ${help}`,
    `# TYPE sglang:${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`,
    ...workersIn(engine).flatMap((worker) => {
      const value = read(worker);
      const labels = `engine_type="${worker.role}",model_name="${model}"${isFleet(config) ? `,worker="${worker.id}"` : ''}`;
      return value === undefined ? [] : [`sglang:${name}{${labels}} ${value}`];
    }),
  ]);
  return `${lines.join('\n')}\n`;
}
