// The bodies that the endpoint sends, in OpenAI's and SGLang's shapes.

import type { Model } from '../../models/model';
import { type EngineConfig, poolTokens, promptLimit } from '../../protocol/config';
import type { RequestError } from '../../protocol/messages';
import { MODEL_NAME } from '../../protocol/models';
import type { Role } from '../../protocol/workers';
import { describeError } from '../../text/errors';
import type { Completion } from './live-lane';
import type { Api } from './requests';

const PRODUCT = 'kv-leak-lab';

/** What the endpoint calls its model. A folder's path is not for clients to see. */
export function servedName({ name, trained }: Model): string {
  return trained && MODEL_NAME.test(name) ? name : PRODUCT;
}

/** The SGLang release that each engine behaves like. */
const VERSIONS = { placeholder: '0.5.18', 'after-forward': '0.5.20', 'at-admission': '0.5.21' };

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
  ) {
    super(message);
  }

  get body() {
    const type =
      this.status >= 500 ? 'server_error' : this.status === 429 ? 'rate_limit_error' : 'invalid_request_error';
    return { error: { message: this.message, type, param: this.param, code: this.code } };
  }
}

export function engineError(status: number, error: RequestError): ApiError {
  const tooLong = error.code === 'over-context' || error.code === 'over-limit';
  return new ApiError(status, tooLong ? 'context_length_exceeded' : error.code.replace('-', '_'), describeError(error));
}

export function modelCard(id: string, { contextTokens }: EngineConfig) {
  return { id, object: 'model', created: 0, owned_by: PRODUCT, max_model_len: contextTokens };
}

/** As behind SGLang's router, the top level describes prefill. `decode` is extra, so that no pool has to be guessed. */
export function serverInfo(config: EngineConfig) {
  const { defences } = config;
  const worker = (role: Role) => ({
    version: VERSIONS[config.rejection],
    disaggregation_mode: role,
    max_total_num_tokens: poolTokens(config, role),
    max_req_input_len: promptLimit(config, role),
    context_length: config.contextTokens,
    page_size: config.pageTokens,
    allow_auto_truncate: defences.autoTruncate,
    disaggregation_enable_kv_checksum: defences.checksum,
    kv_canary: defences.canary === 'off' ? 'none' : defences.canary,
  });
  return { simulated: true, ...worker('prefill'), decode: [worker('decode')] };
}

/** Builds the whole answer to one request, or its chunks. */
export class ResponseBodies {
  private readonly created = Math.floor(Date.now() / 1000);
  private roleSent = false;

  constructor(
    private readonly api: Api,
    private readonly number: number,
    private readonly model: string,
  ) {}

  whole(ending: Completion) {
    const { text } = ending;
    const content = this.api === 'chat' ? { message: { role: 'assistant', content: text, refusal: null } } : { text };
    return { ...this.envelope('chat.completion', [choice(content, ending)]), usage: usageOf(ending) };
  }

  chunk(text: string, ending?: Completion) {
    const delta = { ...(!this.roleSent && { role: 'assistant' }), content: text };
    this.roleSent = true;
    return this.envelope('chat.completion.chunk', [choice(this.api === 'chat' ? { delta } : { text }, ending)]);
  }

  usageChunk(ending: Completion) {
    return { ...this.envelope('chat.completion.chunk', []), usage: usageOf(ending) };
  }

  private envelope(chatObject: string, choices: object[]) {
    const [prefix, object] = this.api === 'chat' ? ['chatcmpl', chatObject] : ['cmpl', 'text_completion'];
    return { id: `${prefix}-${this.number}`, object, created: this.created, model: this.model, choices };
  }
}

function choice(content: object, ending: Completion | undefined) {
  return {
    index: 0,
    ...content,
    logprobs: null,
    finish_reason: ending ? (ending.report.stopped ? 'stop' : 'length') : null,
  };
}

/** The prompt's count is the client's own, even when prefill ran one token of it. So it was in the incident. */
function usageOf({ report: { promptTokens, replyTokens } }: Completion) {
  return { prompt_tokens: promptTokens, completion_tokens: replyTokens, total_tokens: promptTokens + replyTokens };
}
