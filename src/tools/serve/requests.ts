// Reads the part of each request format that means something to a model that always takes its best token.

import * as z from 'zod';
import { inputError } from '../../base/errors';
import type { ChatMessage } from '../../models/tokenizer';
import { checkAgainst, flag, list, text, whole } from '../../scenario/fields';
import { LIMITS } from '../../scenario/limits';
import { stopStrings } from '../../scenario/schema';

export type Api = 'completion' | 'chat' | 'generate';

/** A prompt as it was given, and the field that held it. */
export type PromptInput = { field: string } & ({ text: string } | { ids: number[] } | { messages: ChatMessage[] });

export interface ApiRequest {
  input: PromptInput;
  maxTokens: number | undefined;
  stop: string[];
  ignoresEnd: boolean;
  stream: boolean;
  streamsUsage: boolean;
  salt: unknown;
}

export const DEFAULT_TOKENS: Record<Api, number> = { completion: 16, chat: 64, generate: 128 };
const MAX_MESSAGES = 100_000;

const maxTokens = whole(1, LIMITS.outputTokens).nullish();
const anyText = text(0, Number.MAX_SAFE_INTEGER);
/** One check for the whole list, as there may be a million. */
const ids = z.custom<number[]>((value) => Array.isArray(value) && value.every(Number.isInteger), {
  error: 'must be one list of token ids.',
});
const fields = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape, { error: 'must be a JSON object.' });
const sampling = {
  stop: stopStrings.nullish(),
  ignore_eos: flag.nullish(),
  n: z.literal(1, { error: 'must be 1: this model always gives the same answer.' }).nullish(),
};
/** A client that sends a number means it as a salt, too. */
const cacheSalt = z.unknown().optional();
const openAi = fields({
  cache_salt: cacheSalt,
  ...sampling,
  max_tokens: maxTokens,
  max_completion_tokens: maxTokens,
  stream: flag.nullish(),
  stream_options: fields({ include_usage: flag.nullish() }).nullish(),
});
const content = z.union([anyText, z.null(), z.array(z.object({ type: z.literal('text'), text: anyText }))], {
  error: 'must be text, or a list of text parts.',
});
const messages = list(fields({ role: z.string().catch('user'), content: content.optional() }), 1, MAX_MESSAGES);
const prompt = z.union([anyText, ids, z.tuple([z.union([anyText, ids])]).transform(([only]) => only)], {
  error: 'must be one text, or one list of token ids. Batches are not supported.',
});
const SCHEMAS = {
  completion: openAi.extend({ prompt }),
  chat: openAi.extend({ messages }),
  generate: fields({
    text: anyText.nullish(),
    input_ids: ids.nullish(),
    cache_salt: cacheSalt,
    sampling_params: fields({ ...sampling, max_new_tokens: maxTokens }).nullish(),
    stream: flag.nullish(),
  }),
  tokenize: fields({ prompt: anyText.nullish(), messages: messages.nullish() }),
};

export function readApiRequest(api: Api, json: unknown): ApiRequest {
  if (api === 'generate') {
    const { text, input_ids, sampling_params: params, stream, cache_salt: salt } = checkAgainst(SCHEMAS.generate, json);
    const input = oneOf({ text, input_ids });
    return {
      input,
      ...samplingOf(params ?? {}),
      maxTokens: params?.max_new_tokens ?? undefined,
      stream: stream ?? false,
      streamsUsage: false,
      salt,
    };
  }
  const body = checkAgainst(SCHEMAS[api], json);
  return {
    input: 'prompt' in body ? inputOf('prompt', body.prompt) : chatOf(body.messages),
    ...samplingOf(body),
    maxTokens: body.max_completion_tokens ?? body.max_tokens ?? undefined,
    stream: body.stream ?? false,
    streamsUsage: body.stream_options?.include_usage ?? false,
    salt: body.cache_salt,
  };
}

export function readTokenizeRequest(json: unknown): PromptInput {
  const body = checkAgainst(SCHEMAS.tokenize, json);
  return body.messages ? chatOf(body.messages) : oneOf({ prompt: body.prompt, messages: undefined });
}

function samplingOf({ stop, ignore_eos }: { stop?: string | string[] | null; ignore_eos?: boolean | null }) {
  return { stop: [stop ?? []].flat(), ignoresEnd: ignore_eos ?? false };
}

function oneOf(choices: Record<string, string | number[] | null | undefined>): PromptInput {
  const [first, second] = Object.entries(choices).flatMap(([field, value]) =>
    value === null || value === undefined ? [] : [inputOf(field, value)],
  );
  if (!first || second) throw inputError(`must have one of ${Object.keys(choices).join(' and ')}.`);
  return first;
}

function inputOf(field: string, value: string | number[]): PromptInput {
  return typeof value === 'string' ? { field, text: value } : { field, ids: value };
}

function chatOf(sent: z.output<typeof messages>): PromptInput {
  const textOf = (parts: z.output<typeof content> | undefined): string =>
    Array.isArray(parts) ? parts.map((part) => part.text).join('') : (parts ?? '');
  return { field: 'messages', messages: sent.map(({ role, content }) => ({ role, content: textOf(content) })) };
}
