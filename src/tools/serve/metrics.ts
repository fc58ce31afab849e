// /metrics, under SGLang's names. Both workers are on one page, told apart by `engine_type`.
import type { DecodeWorker } from '../../engine/decode';
import { workersIn } from '../../engine/engine';
import { availableTokens } from '../../engine/pool';
import type { PrefillWorker } from '../../engine/prefill';
import type { LiveLane } from './live-lane';

type Worker = PrefillWorker | DecodeWorker;
/** Undefined for a worker that has no such figure. */
type Metric = [name: string, help: string, read: (worker: Worker) => number | undefined];

export function metricsOf({ config, engine, totals }: LiveLane, model: string): string {
  const poolTokens = (worker: Worker): number => worker.poolPages * config.pageTokens;
  const usedTokens = (worker: Worker): number => poolTokens(worker) - availableTokens(worker, config);
  const onDecode = (read: (worker: DecodeWorker) => number) => (worker: Worker) =>
    'running' in worker ? read(worker) : undefined;
  const onPrefill = (read: (worker: PrefillWorker) => number) => (worker: Worker) =>
    'running' in worker ? undefined : read(worker);
  const metrics: Metric[] = [
    ['max_total_num_tokens', 'Tokens that the pool holds.', poolTokens],
    ['context_len', 'Tokens that the context holds.', () => config.contextTokens],
    ['page_size', 'Tokens in a page.', () => config.pageTokens],
    ['num_pages', 'Pages in the pool.', (worker) => worker.poolPages],
    ['num_used_tokens', 'Tokens in pages that are given out.', usedTokens],
    ['token_usage', 'The share of the pool that is given out.', (worker) => usedTokens(worker) / poolTokens(worker)],
    ['num_running_reqs', 'Requests in the batch.', onDecode(({ running }) => running.length)],
    ['num_queue_reqs', 'Requests that wait for prefill’s turn.', onPrefill(({ ready }) => ready.length)],
    [
      'num_decode_prealloc_queue_reqs',
      'Requests that wait for pages.',
      onDecode(({ preallocation }) => preallocation.length),
    ],
    [
      'num_decode_transfer_queue_reqs',
      'Requests that hold pages, and wait for them to be filled.',
      onDecode(({ requests, preallocation, running }) => requests.size - preallocation.length - running.length),
    ],
    ['num_requests_total', 'Requests served.', onDecode(() => totals.requests)],
    ['num_aborted_requests_total', 'Requests whose clients left.', onDecode(() => totals.aborted)],
    ['prompt_tokens_total', 'Tokens in the prompts served.', onDecode(() => totals.promptTokens)],
    ['generation_tokens_total', 'Tokens in their replies.', onDecode(() => totals.outputTokens)],
  ];
  const lines = metrics.flatMap(([name, help, read]) => [
    `# HELP sglang:${name} ${help}`,
    `# TYPE sglang:${name} ${name.endsWith('_total') ? 'counter' : 'gauge'}`,
    ...workersIn(engine).flatMap((worker) => {
      const value = read(worker);
      return value === undefined ? [] : [`sglang:${name}{engine_type="${worker.role}",model_name="${model}"} ${value}`];
    }),
  ]);
  return `${lines.join('\n')}\n`;
}
