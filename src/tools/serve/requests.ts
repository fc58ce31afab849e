// Reads the part of OpenAI's two request formats that means something to a model that always takes its best token.

import * as z from 'zod';
import { inputError, underField } from '../../base/errors';
import type { Tokenizer } from '../../models/tokenizer';
import { barePrompt, frameChat, packTokens } from '../../models/tokenizer';
import { checkAgainst, flag, list, text, whole } from '../../scenario/fields';
import { LIMITS } from '../../scenario/limits';
import { stopStrings } from '../../scenario/schema';
import type { LiveCall } from './live-lane';

export type Api = 'completion' | 'chat';

export interface ApiRequest extends Pick<LiveCall, 'tokens' | 'typed' | 'maxTokens' | 'stop'> {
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
  chat: fields({
    ...common,
    messages: list(fields({ role: z.string().catch('user'), content: content.optional() }), 1, MAX_MESSAGES),
  }),
};

export function readApiRequest(api: Api, json: unknown, contextTokens: number, tokenizer: Tokenizer): ApiRequest {
  const body = checkAgainst(SCHEMAS[api], json);
  const field = 'prompt' in body ? 'prompt' : 'messages';
  const { tokens, typed } = underField(field, () =>
    'prompt' in body
      ? barePrompt(tokenizer, String(body.prompt))
      : frameChat(
          tokenizer,
          body.messages.map(({ role, content }) => ({ role, content: textOf(content) })),
        ),
  );
  if (tokens.length === 0) throw inputError('is empty, and this model has no start token. Add some text.', field);
  const room = Math.max(1, contextTokens - tokens.length);
  return {
    tokens: packTokens(tokenizer, tokens),
    typed,
    maxTokens: body.max_completion_tokens ?? body.max_tokens ?? Math.min(DEFAULT_TOKENS[api], room),
    stop: [body.stop ?? []].flat(),
    stream: body.stream ?? false,
    streamUsage: body.stream_options?.include_usage ?? false,
  };
}

function textOf(parts: z.output<typeof content> | undefined): string {
  return Array.isArray(parts) ? parts.map((part) => part.text).join('') : (parts ?? '');
}
