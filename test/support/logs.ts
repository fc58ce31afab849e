// Small invented logs, in the engines' formats.
import { assess } from '../../src/tools/check/findings';
import { combine, settingsOf, supply } from '../../src/tools/check/node';
import { readDeployment } from '../../src/tools/check/read';

export const SECRET = 'sk-invented-0123456789';

export const argumentsLine = (role, more = '') =>
  `[2026-01-01 09:00:00] server_args=ServerArgs(model_path='/m', api_key='${SECRET}', context_length=None, page_size=64, allow_auto_truncate=False, ${more}disaggregation_mode='${role}')`;

export const summaryLine = (pool, context, rank = 0) =>
  `[2026-01-01 09:04:00 DP${rank} TP0] max_total_num_tokens=${pool}, chunked_prefill_size=8192, max_prefill_tokens=16384, context_len=${context}, available_gpu_mem=9.00 GB`;

export const startUp = (role, pool, context = 4096) => `${argumentsLine(role)}\n${summaryLine(pool, context)}\n`;

export const serverInfo = (fields) =>
  JSON.stringify(
    { api_key: SECRET, context_length: null, page_size: 64, allow_auto_truncate: false, kv_canary: 'none', ...fields },
    null,
    2,
  );

export const nodesOf = (...texts) =>
  combine(texts.map((text, index) => readDeployment(`file${index}`, new TextEncoder().encode(text))));
export const read = (text) => nodesOf(text).map(settingsOf);
export const told = (nodes, settings) => nodes.map((node) => supply(node, settings));
export const found = (nodes, level) =>
  assess(nodes)
    .findings.filter((finding) => finding.level === level)
    .map(({ id }) => id);
export const allocated = (tokens, rank) =>
  `[2026-01-01 09:03:00 TP${rank}] KV Cache is allocated. dtype: torch.bfloat16, #tokens: ${tokens}, K size: 1.00 GB`;
export const rejected = (limit) =>
  `[2026-01-01 10:00:00 TP1] Input length (9000 tokens) exceeds the maximum allowed length (${limit} tokens). Use a shorter input.`;
