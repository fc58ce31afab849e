// Reads the part of each request format that means something to a model that always takes its best token.

import type { IncomingHttpHeaders } from 'node:http';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import * as z from 'zod';
import { inputError, underField } from '../../base/errors';
import { count, quote } from '../../base/format';
import {
  barePrompt,
  type ChatMessage,
  type FramedPrompt,
  frameChat,
  joinMessages,
  startedPrompt,
  type Tokenizer,
} from '../../models/tokenizer';
import type { EngineConfig } from '../../protocol/config';
import { ofRole } from '../../protocol/fleet';
import type { Role } from '../../protocol/workers';
import { checkAgainst, flag, list, name, text, whole } from '../../scenario/fields';
import { LIMITS } from '../../scenario/limits';
import { imageField, stopStrings } from '../../scenario/schema';

export type Api = 'completion' | 'chat' | 'responses' | 'generate';

/** A prompt as it was given, and the field that held it. */
export type PromptInput = { field: string } & ({ text: string } | { ids: number[] } | { messages: ChatMessage[] });

interface ApiRequest {
  input: PromptInput;
  maxTokens: number | undefined;
  stop: string[];
  ignoresEnd: boolean;
  stream: boolean;
  streamsUsage: boolean;
  cacheSalt: unknown;
  /** SGLang's `lora_path`, and the `model`, which may name an adapter too. */
  adapter: string | undefined;
  model: unknown;
  image: z.output<typeof imageField> | undefined;
  /** The customer that a gateway says it is asking for. */
  user: string | undefined;
}

export const DEFAULT_TOKENS: Record<Api, number> = { completion: 16, chat: 64, responses: 64, generate: 128 };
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
const userName = z.union([anyText, z.number().transform(String)], { error: 'must be text.' }).nullish();
const everyApi = fields({
  // A client that sends a number means it as a salt, too.
  cache_salt: z.unknown().optional(),
  lora_path: name.nullish(),
  model: z.unknown().optional(),
  kvlab_image: imageField.nullish(),
  user: userName,
  safety_identifier: userName,
  stream: flag.nullish(),
});
const openAi = everyApi.extend({
  ...sampling,
  max_tokens: maxTokens,
  max_completion_tokens: maxTokens,
  stream_options: fields({ include_usage: flag.nullish() }).nullish(),
});
const textPart = z.object({ type: z.enum(['text', 'input_text', 'output_text']), text: anyText });
const content = z.union([anyText, z.null(), z.array(textPart)], {
  error: 'must be text, or a list of text parts.',
});
const messages = list(fields({ role: z.string().catch('user'), content: content.optional() }), 1, MAX_MESSAGES);
const prompt = z.union([anyText, ids, z.tuple([z.union([anyText, ids])]).transform(([only]) => only)], {
  error: 'must be one text, or one list of token ids. Batches are not supported.',
});
const inputItem = fields({
  type: z.literal('message', { error: 'must be "message". Tools are not supported.' }).optional(),
  role: z.string().catch('user'),
  content,
});
const notKept = z.null({ error: 'cannot be used, as no response is stored. Send the whole conversation.' }).optional();
const SCHEMAS = {
  completion: openAi.extend({ prompt }),
  chat: openAi.extend({ messages }),
  responses: everyApi.extend({
    ...sampling,
    input: z.preprocess(
      (given) => (typeof given === 'string' ? [{ content: given }] : given),
      list(inputItem, 1, MAX_MESSAGES),
    ),
    instructions: anyText.nullish(),
    max_output_tokens: maxTokens,
    previous_response_id: notKept,
    conversation: notKept,
  }),
  generate: everyApi.extend({
    text: anyText.nullish(),
    input_ids: ids.nullish(),
    sampling_params: fields({ ...sampling, max_new_tokens: maxTokens }).nullish(),
  }),
  tokenize: fields({ prompt: anyText.nullish(), messages: messages.nullish() }),
};

export function readApiRequest(api: Api, json: unknown): ApiRequest {
  if (api === 'generate') {
    const { text, input_ids, sampling_params: params, ...body } = checkAgainst(SCHEMAS.generate, json);
    return requestOf(oneOf({ text, input_ids }), params?.max_new_tokens, { ...body, ...params });
  }
  if (api === 'responses') {
    const { instructions, input, ...body } = checkAgainst(SCHEMAS.responses, json);
    const system = instructions ? [{ role: 'system', content: instructions }] : [];
    return requestOf({ ...chatOf([...system, ...input]), field: 'input' }, body.max_output_tokens, body);
  }
  const body = checkAgainst(SCHEMAS[api], json);
  const input = 'prompt' in body ? inputOf('prompt', body.prompt) : chatOf(body.messages);
  return requestOf(input, body.max_completion_tokens ?? body.max_tokens, body);
}

function requestOf(
  input: PromptInput,
  maxTokens: number | null | undefined,
  body: z.output<typeof openAi>,
): ApiRequest {
  return {
    input,
    maxTokens: maxTokens ?? undefined,
    stop: [body.stop ?? []].flat(),
    ignoresEnd: body.ignore_eos ?? false,
    stream: body.stream ?? false,
    streamsUsage: body.stream_options?.include_usage ?? false,
    cacheSalt: body.cache_salt,
    adapter: body.lora_path ?? undefined,
    model: body.model,
    image: body.kvlab_image ?? undefined,
    // The second is OpenAI's newer name for the first. Where both are sent, either may be the one that tells customers apart.
    user: [...new Set([body.user, body.safety_identifier].filter(Boolean))].join('.') || undefined,
  };
}

export function readTokenizeRequest(json: unknown): PromptInput {
  const body = checkAgainst(SCHEMAS.tokenize, json);
  return body.messages ? chatOf(body.messages) : oneOf({ prompt: body.prompt, messages: undefined });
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

const YIELD_EVERY_MS = 5;

/**
 * Turns a client's prompt into tokens a little at a time, so that a huge one holds up nobody else.
 * Null for a text of more than `mostTokens`, the rest of which is not read.
 */
export async function tokensOf(
  input: PromptInput,
  tokenizer: Tokenizer,
  mostTokens: number,
): Promise<FramedPrompt | null> {
  if ('ids' in input) {
    const odd = input.ids.find((id) => id < 0 || id >= tokenizer.size);
    if (odd !== undefined)
      throw inputError(`has the id ${odd}, and this model’s run from 0 to ${count(tokenizer.size - 1)}.`, input.field);
    return { tokens: input.ids, typed: { position: 0, count: input.ids.length } };
  }
  const typed: number[] = [];
  let yieldedAtMs = performance.now();
  for (const step of tokenizer.encodeInSteps('text' in input ? input.text : joinMessages(input.messages))) {
    if (typed.push(...step) > mostTokens) return null;
    if (performance.now() - yieldedAtMs < YIELD_EVERY_MS) continue;
    await yieldToEventLoop();
    yieldedAtMs = performance.now();
  }
  // A trained model's steps served only to show that the text is short.
  if (!tokenizer.chat) return startedPrompt(tokenizer, typed);
  return underField(input.field, () =>
    'text' in input ? barePrompt(tokenizer, input.text) : frameChat(tokenizer, input.messages),
  );
}

/** Headers that name a request's workers: a client's to pin it, and ours to say where it went. */
export function workerHeader(role: Role): string {
  return `x-kvlab-${role}-worker`;
}

export function readPin(headers: IncomingHttpHeaders, role: Role, config: EngineConfig): number | undefined {
  const value = headers[workerHeader(role)];
  if (value === undefined) return undefined;
  const last = ofRole(config, role).length - 1;
  if (/^\d+$/.test(String(value)) && Number(value) <= last) return Number(value);
  throw inputError(`must be a worker’s number, from 0 to ${last}, not ${quote(value)}.`, workerHeader(role));
}
