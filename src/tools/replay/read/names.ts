// What exporters call things, best first. Case and punctuation do not count, and a name may be the end of a path.
import type { TimeUnit } from '../../../scenario/limits';

const words = (text: string): string[] => text.trim().split(/\s+/);

export const TIME_NAMES = words(`
  timestamp arrived_at time arrival_time arrival created_at datetime ts at
  request_received_ts start_time started_at request_time request_start_time received_at received_time
  request_created_at created date_time_start event_time`);

export const PROMPT_NAMES = words(`
  input_length ContextTokens num_prefill_tokens prompt_tokens input_tokens request_tokens
  tokens_in native_tokens_prompt tokens_prompt input_len prompt_len prompt_length num_prompt_tokens num_input_tokens
  prompt_token_count input_token_count token_count.prompt
  usage.prompt_tokens usage.input_tokens gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt`);

export const OUTPUT_NAMES = words(`
  output_length GeneratedTokens num_decode_tokens completion_tokens output_tokens response_tokens
  tokens_out native_tokens_completion tokens_completion output_len completion_len completion_length num_generation_tokens num_output_tokens
  candidates_token_count output_token_count token_count.completion
  usage.completion_tokens usage.output_tokens gen_ai.usage.output_tokens gen_ai.usage.completion_tokens
  llm.token_count.completion`);

export const TOTAL_NAMES = words(
  'total_tokens num_total_tokens total_token_count token_count.total usage.total_tokens',
);

/** A column that has one of these as its whole name wins over any other. */
export const PLAIN_TENANT_NAMES = words(`
  tenant tenant_id tenant_name customer customer_id customer_name account account_id org org_id organization
  team_id user user_id`);

/** From the widest group of people to the narrowest. */
export const TENANT_NAMES = words(`
  tenant tenant_id tenant_name customer customer_id customer_name account account_id org org_id
  team_id user_api_key_team_id team team_name organization organization_id user_api_key_org_id workspace_id
  user user_id user_api_key_user_id end_user end_user_id external_user request_user_id user_api_key_hash`);

/** What gateways write where nobody was named. */
export const NOBODY = new Set(['default_user_id', 'None', 'null']);

/** Inside a path, `id` alone is nearly always something else's. */
export const PLAIN_ID_NAMES = words('request_id id rid');
export const ID_NAMES = words('request_id rid meta_info.id response.id span_id chat_id');

export const WORKER_NAMES = words('prefill_worker prefill_worker_id worker worker_id worker_name worker_index');

/** Usage reports have a row for each hour or day, with one of these. */
export const REQUEST_COUNT_NAMES = words('num_model_requests api_requests n_requests');

/** Paths that end like a field's, and hold something else. */
export const NOT_A_LENGTH = /cache|details|cost|price|limit/i;
export const NOT_A_TENANT = /(^|\.)cloud\./;

export const UNIT_WORDS: Record<TimeUnit, string[]> = {
  s: words('s sec secs second seconds'),
  ms: words('ms msec millis millisecond milliseconds'),
  us: words('us µs μs usec micros microsecond microseconds'),
  ns: words('ns nsec nano nanos nanosecond nanoseconds'),
};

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
