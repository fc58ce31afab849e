// Reads the part of OpenAI's two request formats that means something to a model that only copies.

import * as z from 'zod';
import type { Tokenizer } from '../../models/model';
import { checkAgainst, flag, list, text, whole } from '../../scenario/fields';
import { LIMITS } from '../../scenario/limits';
import { stopStrings } from '../../scenario/schema';
import type { LiveCall } from './live-lane';

export type Api = 'completion' | 'chat';

export interface ApiRequest extends Pick<LiveCall, 'tokens' | 'maxTokens' | 'stop'> {
  stream: boolean;
  streamUsage: boolean;
}

const DEFAULT_TOKENS = { completion: 16, chat: 64 };
const MAX_MESSAGES = 100_000;

const maxTokens = whole(1, LIMITS.outputTokens).nullish();
const anyText = text(0, Number.MAX_SAFE_INTEGER);
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape, { error: 'must be a JSON object.' });
const common = {
  max_tokens: maxTokens,
  max_completion_tokens: maxTokens,
  stop: stopStrings.nullish(),
  stream: flag.nullish(),
  stream_options: fields({ include_usage: flag.nullish() }).nullish(),
  n: z.literal(1, { error: 'must be 1: this model always gives the same answer.' }).nullish(),
};
const content = z.union([anyText, z.null(), z.array(z.object({ type: z.literal('text'), text: anyText }))], {
  error: 'must be text, or a list of text parts.',
});
const SCHEMAS = {
  completion: fields({
    ...common,
    prompt: z.union([anyText, z.tuple([anyText])], {
      error: 'must be one text. Token ids and batches are not supported.',
    }),
  }),
  chat: fields({ ...common, messages: list(fields({ content: content.optional() }), 1, MAX_MESSAGES) }),
};

export function readApiRequest(api: Api, json: unknown, contextTokens: number, tokenizer: Tokenizer): ApiRequest {
  const body = checkAgainst(SCHEMAS[api], json);
  // No chat template: the model finishes a phrase, so the prompt must end where the last message does.
  const prompt =
    'prompt' in body ? String(body.prompt) : body.messages.map(({ content }) => textOf(content)).join('\n');
  const encoded = tokenizer.encode(prompt);
  const tokens = new Uint16Array(encoded.length + 1).fill(tokenizer.startToken);
  tokens.set(encoded, 1);
  const room = Math.max(1, contextTokens - tokens.length);
  return {
    tokens,
    maxTokens: body.max_completion_tokens ?? body.max_tokens ?? Math.min(DEFAULT_TOKENS[api], room),
    stop: [body.stop ?? []].flat(),
    stream: body.stream ?? false,
    streamUsage: body.stream_options?.include_usage ?? false,
  };
}

function textOf(parts: z.output<typeof content> | undefined): string {
  return Array.isArray(parts) ? parts.map((part) => part.text).join('') : (parts ?? '');
}
