// The bodies that the endpoint sends, in OpenAI's and SGLang's shapes.

import type { Model } from '../../models/model';
import { type EngineConfig, limitFor } from '../../protocol/config';
import { hostPages, ofRole, rejectionOf } from '../../protocol/fleet';
import { MODEL_NAME } from '../../protocol/models';
import { rulesOf } from '../../protocol/rules';
import type { WorkerConfig } from '../../protocol/workers';
import type { ApiError } from './errors';
import type { Completion } from './live-lane';

const PRODUCT = 'kv-leak-lab';

/** What the endpoint calls its model. A folder's path is not for clients to see. */
export function servedName({ name, trained }: Model): string {
  return trained && MODEL_NAME.test(name) ? name : PRODUCT;
}

/** The SGLang release that each engine behaves like. */
const VERSIONS = { placeholder: '0.5.18', 'after-forward': '0.5.20', 'at-admission': '0.5.21' };

export function modelCard(id: string, { contextTokens }: EngineConfig) {
  return { id, object: 'model', created: 0, owned_by: PRODUCT, max_model_len: contextTokens };
}

/** As behind SGLang's router, the top level describes the first prefill worker. The lists are extra, so that no pool has to be guessed. */
export function serverInfo(config: EngineConfig) {
  const { defences } = config;
  const describe = (worker: WorkerConfig) => ({
    version: VERSIONS[rejectionOf(worker, config)],
    disaggregation_mode: worker.role,
    max_total_num_tokens: worker.poolPages * config.pageTokens,
    max_req_input_len: limitFor(config.contextTokens, worker.poolPages * config.pageTokens),
    context_length: config.contextTokens,
    page_size: config.pageTokens,
    num_reserved_decode_tokens: rulesOf(config).roomToDecode(0, 0),
    disable_radix_cache: !(config.prefixCache && worker.role === 'prefill'),
    enable_hierarchical_cache: worker.role === 'prefill' && hostPages(config) > 0,
    allow_auto_truncate: defences.autoTruncate,
    disaggregation_enable_kv_checksum: defences.checksum,
    kv_canary: defences.canary === 'off' ? 'none' : defences.canary,
  });
  const [prefill, decode] = [ofRole(config, 'prefill').map(describe), ofRole(config, 'decode').map(describe)];
  return { simulated: true, ...prefill[0], ...(prefill.length > 1 && { prefill }), decode };
}

/** Builds the whole answer to one request, or its chunks. */
export interface ResponseBodies {
  /** A stream's last line is `data: [DONE]`. */
  readonly endsWithDone: boolean;
  whole(ending: Completion): object;
  chunks(text: string, tokens: number): object[];
  lastChunks(ending: Completion): object[];
  /** An error inside a stream's 200. */
  errorChunks(error: ApiError): object[];
}

/** Each chunk of SGLang's own route holds all the text so far. */
export class GenerateBodies implements ResponseBodies {
  readonly endsWithDone = true;
  private text = '';
  private tokens = 0;

  constructor(
    private readonly number: number,
    private readonly promptTokens: number,
  ) {}

  whole({ text, report }: Completion) {
    const { replyTokens, stopped, tokens, cachedTokens } = report;
    return {
      text,
      output_ids: tokens.slice(0, replyTokens).map(({ token }) => token),
      meta_info: this.details(
        replyTokens,
        stopped ? { type: 'stop' } : { type: 'length', length: replyTokens },
        cachedTokens,
      ),
    };
  }

  chunks(text: string, tokens: number) {
    this.text += text;
    this.tokens = tokens;
    return [{ text: this.text, meta_info: this.details(tokens, null) }];
  }

  lastChunks(ending: Completion) {
    return [this.whole(ending)];
  }

  errorChunks({ message, status }: ApiError) {
    return [{ text: this.text, meta_info: this.details(this.tokens, { type: 'abort', message, status_code: status }) }];
  }

  private details(tokens: number, finishReason: object | null, cachedTokens = 0) {
    return {
      id: `gen-${this.number}`,
      finish_reason: finishReason,
      prompt_tokens: this.promptTokens,
      completion_tokens: tokens,
      cached_tokens: cachedTokens,
    };
  }
}

export class OpenAiBodies implements ResponseBodies {
  readonly endsWithDone = true;
  private readonly created = Math.floor(Date.now() / 1000);
  private roleSent = false;

  constructor(
    private readonly api: 'completion' | 'chat',
    private readonly number: number,
    private readonly model: string,
    private readonly streamsUsage: boolean,
    private readonly errorsAsSglang: boolean,
  ) {}

  whole(ending: Completion) {
    const { text } = ending;
    const content = this.api === 'chat' ? { message: { role: 'assistant', content: text, refusal: null } } : { text };
    return { ...this.envelope('chat.completion', [choice(content, ending)]), usage: usageOf(ending) };
  }

  chunks(text: string) {
    return [this.part(text)];
  }

  lastChunks(ending: Completion) {
    const usage = { ...this.envelope('chat.completion.chunk', []), usage: usageOf(ending) };
    return [this.part('', ending), ...(this.streamsUsage ? [usage] : [])];
  }

  errorChunks(error: ApiError) {
    return [this.errorsAsSglang ? error.sglangEvent : error.body];
  }

  private part(text: string, ending?: Completion) {
    const delta = { ...(!this.roleSent && { role: 'assistant' }), content: text };
    this.roleSent = true;
    return this.envelope('chat.completion.chunk', [choice(this.api === 'chat' ? { delta } : { text }, ending)]);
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
function usageOf({ report: { promptTokens, replyTokens, cachedTokens } }: Completion) {
  return {
    prompt_tokens: promptTokens,
    completion_tokens: replyTokens,
    total_tokens: promptTokens + replyTokens,
    ...(cachedTokens > 0 && { prompt_tokens_details: { cached_tokens: cachedTokens } }),
  };
}
