// The bodies of OpenAI's /v1/responses. A reply is one message with one part, and a stream is a series of named events.

import type { ResponseBodies } from './bodies';
import type { ApiError } from './errors';
import type { Completion } from './live-lane';

export class ResponsesBodies implements ResponseBodies {
  readonly endsWithDone = false;
  private readonly createdAt = Math.floor(Date.now() / 1000);
  private readonly place;
  private eventsSent = 0;
  private messageOpened = false;

  constructor(
    private readonly number: number,
    private readonly model: string,
  ) {
    this.place = { item_id: `msg_${number}`, output_index: 0, content_index: 0 };
  }

  whole({ text, report: { stopped, promptTokens, cachedTokens, replyTokens } }: Completion) {
    const status = stopped ? 'completed' : 'incomplete';
    return {
      ...this.response(status),
      incomplete_details: stopped ? null : { reason: 'max_output_tokens' },
      output: [this.message(status, [partOf(text)])],
      usage: {
        input_tokens: promptTokens,
        input_tokens_details: { cached_tokens: cachedTokens },
        output_tokens: replyTokens,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: promptTokens + replyTokens,
      },
    };
  }

  chunks(delta: string) {
    return [...this.openMessage(), this.event('output_text.delta', { ...this.place, delta, logprobs: [] })];
  }

  lastChunks(ending: Completion) {
    const [response, { text }] = [this.whole(ending), ending];
    return [
      ...this.openMessage(),
      this.event('output_text.done', { ...this.place, text, logprobs: [] }),
      this.event('content_part.done', { ...this.place, part: partOf(text) }),
      this.event('output_item.done', { output_index: 0, item: response.output[0] }),
      this.event(response.status, { response }),
    ];
  }

  errorChunks({ code, message }: ApiError) {
    return [
      ...this.open(),
      this.event('failed', { response: { ...this.response('failed'), error: { code, message } } }),
    ];
  }

  private open() {
    if (this.eventsSent > 0) return [];
    return ['created', 'in_progress'].map((name) => this.event(name, { response: this.response('in_progress') }));
  }

  private openMessage() {
    if (this.messageOpened) return [];
    this.messageOpened = true;
    return [
      ...this.open(),
      this.event('output_item.added', { output_index: 0, item: this.message('in_progress', []) }),
      this.event('content_part.added', { ...this.place, part: partOf('') }),
    ];
  }

  private event(name: string, fields: object) {
    return { type: `response.${name}`, sequence_number: this.eventsSent++, ...fields };
  }

  private response(status: string) {
    return {
      id: `resp_${this.number}`,
      object: 'response',
      created_at: this.createdAt,
      model: this.model,
      status,
      error: null,
      incomplete_details: null,
      output: [],
      parallel_tool_calls: false,
      tool_choice: 'none',
      tools: [],
      store: false,
    };
  }

  private message(status: string, content: object[]) {
    return { id: this.place.item_id, type: 'message', role: 'assistant', status, content };
  }
}

function partOf(text: string) {
  return { type: 'output_text', text, annotations: [], logprobs: [] };
}
