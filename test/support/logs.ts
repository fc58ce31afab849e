// Small invented logs, in the engines' formats.
import { settingsOf } from '../../src/tools/check/facts';
import { assess } from '../../src/tools/check/judge/assess';
import { withOverrides } from '../../src/tools/check/node';
import { readFile } from '../../src/tools/check/read/file';
import { survey } from '../../src/tools/check/survey';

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

/** A file is its text, or a name and a text. */
export async function surveyOf(...files) {
  const named = files.map((file, index) => (Array.isArray(file) ? file : [`file${index}`, file]));
  return survey(await Promise.all(named.map(([name, text]) => readFile(name, [Buffer.from(text)]))));
}
export const read = async (...files) => (await surveyOf(...files)).nodes.map(settingsOf);
export const overridden = (found, settings) => ({
  ...found,
  nodes: found.nodes.map((node) => withOverrides(node, settings)),
});
export const found = (surveyed, level) =>
  assess(surveyed)
    .findings.filter((finding) => finding.level === level)
    .map(({ id }) => id);
export const SOUND = { version: '0.5.23', transferBackend: 'mooncake', deferredRelease: true };
export const allocated = (tokens, rank) =>
  `[2026-01-01 09:03:00 TP${rank}] KV Cache is allocated. dtype: torch.bfloat16, #tokens: ${tokens}, K size: 1.00 GB`;
export const rejected = (limit) =>
  `[2026-01-01 10:00:00 TP1] Input length (9000 tokens) exceeds the maximum allowed length (${limit} tokens). Use a shorter input.`;
