// What exporters call things, best first. Case and punctuation do not count, and a name may be the end of a path.
import type { TimeUnit } from '../../../scenario/limits';

const NOT_A_WORD = /[^\p{L}\p{N}]/gu;
const words = (text: string): string[] => text.trim().split(/\s+/);
export const bare = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');
export const loosely = (name = ''): string => name.normalize('NFKC').toLowerCase().replace(NOT_A_WORD, '');

function ranked(names: string): Map<string, number> {
  const ranks = words(names).map((name, rank): [string, number] => [bare(name), rank]);
  return new Map(ranks.reverse());
}

export const UNIT_WORDS: Record<TimeUnit, string[]> = {
  s: words('s sec secs second seconds'),
  ms: words('ms msec millis millisecond milliseconds'),
  us: words('us µs μs usec micros microsecond microseconds'),
  ns: words('ns nsec nano nanos nanosecond nanoseconds'),
};
const TIME_ENDINGS = ['', 'utc', ...Object.values(UNIT_WORDS).flat()].flatMap((unit) => [unit, `unix${unit}`]);

/** These win in any unit. `created_at` is often when a batch of rows was stored. */
const ARRIVAL_NAMES = words(`timestamp arrived_at arrival_time arrival request_received_ts start_time started_at
  request_start_time request_start received_at received_time`);
export const TIME_NAMES = ARRIVAL_NAMES.concat(
  words('time created_at datetime ts at request_time request_created_at created date_time_start event_time'),
);
const IN_ANY_UNIT = ARRIVAL_NAMES.flatMap((name) => TIME_ENDINGS.map((ending) => name + ending));
const UNITLESS_FIRST = TIME_ENDINGS.flatMap((ending) => TIME_NAMES.map((name) => name + ending));

export const KNOWN = {
  time: ranked([...IN_ANY_UNIT, ...UNITLESS_FIRST].join(' ')),
  prompt: ranked(`input_length ContextTokens num_prefill_tokens prompt_tokens input_tokens request_tokens tokens_in
    native_tokens_prompt tokens_prompt input_len prompt_len prompt_length num_prompt_tokens num_input_tokens
    prompt_token_count input_token_count token_count.prompt input_sequence_length input_lens input_usage usage.input
    usage_details.input usage.prompt_tokens usage.input_tokens gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens
    llm.token_count.prompt`),
  output: ranked(`output_length GeneratedTokens num_decode_tokens completion_tokens output_tokens response_tokens
    tokens_out native_tokens_completion tokens_completion output_len completion_len completion_length
    num_generation_tokens num_output_tokens candidates_token_count output_token_count token_count.completion
    output_sequence_length output_lens output_usage usage.output usage_details.output usage.completion_tokens
    usage.output_tokens gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion`),
  total: ranked(`total_tokens num_total_tokens total_token_count token_count.total usage.total_tokens total_usage
    usage.total usage_details.total`),
  /** A column that has one of these as its whole name wins over any other. */
  plainTenant: ranked(`tenant tenant_id tenant_name customer customer_id customer_name account account_id org org_id
    organization organization_id workspace_id project_id team_id user user_id`),
  /** From the widest group of people to the narrowest. */
  tenant: ranked(`tenant tenant_id tenant_name customer customer_id customer_name account account_id org org_id team_id
    user_api_key_team_id team team_name organization organization_id user_api_key_org_id workspace_id user user_id
    user_api_key_user_id end_user end_user_id external_user request_user_id user_api_key_hash identity.arn principal
    api_key_name api_key_id key_alias`),
  /** Inside a path, `id` alone is nearly always something else's. */
  plainId: ranked('request_id id rid'),
  id: ranked('request_id rid meta_info.id response.id span_id chat_id generation_id x_request_id'),
  worker: ranked('prefill_worker prefill_worker_id worker worker_id worker_name worker_index'),
  /** Usage reports have a row for each hour or day, with one of these. */
  requestCount: ranked(`num_model_requests api_requests n_requests requests request_count num_requests total_requests
    calls invocations count`),
};

/** What gateways write where nobody was named. */
export const NOBODY = new Set(['default_user_id', 'None', 'null']);

/** Paths that end like a field's, and hold something else. */
export const NOT_A_LENGTH = /cache|tokens?_?details|cost|price|limit/i;
export const NOT_A_TENANT = /(^|\.)cloud\./;

/** Published traces whose times start at zero, each known by a column of its own. Bailian has Mooncake's too. */
export const PUBLISHED_TRACES: { name: string; column: string; unit: TimeUnit; isWhole?: true }[] = [
  { name: 'Vidur', column: 'arrived_at', unit: 's' },
  { name: 'Bailian', column: 'parent_chat_id', unit: 's' },
  { name: 'Mooncake', column: 'input_length', unit: 'ms', isWhole: true },
  { name: 'BurstGPT', column: 'Request tokens', unit: 's' },
];

/** Where an API's answer, or a batch of spans, keeps its rows. */
export const LIST_NAMES = new Set(
  words(`data result results logs items records rows hits requests
    batches resourceSpans resource_spans scopeSpans scope_spans instrumentationLibrarySpans spans`),
);
