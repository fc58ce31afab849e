// Sends prompts, and keeps of each answer only what the checks need. No text from the server gets past this file.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Role } from '../../protocol/workers';
import { type Http, type HttpAnswer, Interrupted, unlessUnreadable } from './http';
import type { Marker, Markers, Tenant } from './markers';

type Api = 'completions' | 'chat/completions';

export interface Answer extends Omit<Completion, 'text' | 'understood' | 'generated'> {
  /** Whether it repeats its own prompt's marker. A model need not. */
  echoed: boolean;
  crossed: Marker | undefined;
  /** The same for two replies only if their words are. Undefined for an empty one. */
  digest: string | undefined;
  /** Which prefill worker had it, where the router says. */
  prefillWorker: string | undefined;
  /** False for a stream that was still going when the probe hung up. */
  finished: boolean;
  ms: number;
}

export interface Question {
  tenant: Tenant;
  prompt: string;
  /** The marker that the prompt holds. */
  own?: Marker;
  maxTokens: number;
  stream?: boolean;
  salt?: string;
}

export class Client {
  api: Api = 'completions';

  constructor(
    readonly http: Http,
    private readonly markers: Markers,
    private readonly model: string,
    private readonly extraBody: Record<string, unknown>,
  ) {}

  /** Null if it had not come within `patienceMs`. */
  async complete(question: Question, patienceMs?: number): Promise<Answer | null> {
    const answer = await this.http.send(`v1/${this.api}`, question.tenant, this.body(question), patienceMs);
    if (!answer) return null;
    const { text, understood, generated, ...completion } = readCompletion(answer);
    const { finished, ms } = answer;
    if (!finished && !generated && !completion.refusal) return null;
    if (!understood) throw new Interrupted('A 200 was not an OpenAI completion.');
    const digest = generated ? createHash('sha256').update(text).digest('hex') : undefined;
    const prefillWorker = answer.headers['x-kvlab-prefill-worker']?.toString();
    return { ...completion, ...this.markers.read(text, question.own), digest, prefillWorker, finished, ms };
  }

  private body({ prompt, maxTokens, stream, salt }: Question): object {
    const { extraBody } = this;
    return {
      model: this.model,
      temperature: 0,
      ...((stream || extraBody.stream === true) && { stream_options: { include_usage: true } }),
      ...extraBody,
      ...(stream && { stream }),
      ...(salt && { cache_salt: salt }),
      ...(this.api === 'completions' ? { prompt } : { messages: [{ role: 'user', content: prompt }] }),
      // Some servers take only the newer name.
      ...('max_completion_tokens' in extraBody
        ? { max_tokens: undefined, max_completion_tokens: maxTokens }
        : { max_tokens: maxTokens }),
    };
  }
}

/** What a request got, to follow "got". */
export function describeAnswer(answer: Answer | null): string {
  return answer ? `a ${answer.status}` : 'no answer';
}

interface Refusal {
  /** The side that the router named. */
  by: Role | undefined;
  /** The shortest prompt that the worker rejects, going by its message. */
  limitTokens: number | undefined;
  /** From SGLang 1.0.1: the most that the worker holds of prompt and reply together, its pool or the context. */
  capacityTokens: number | undefined;
  /** It speaks of the context, which is checked before the scheduler that has the bug is reached. */
  forContext: boolean;
  /** It speaks of the request's size in bytes, which is checked sooner still. */
  forBytes: boolean;
}

interface Completion {
  /** For an error inside a 200, that error's own. */
  status: number;
  /** False for a 200 that is neither a completion nor an error. */
  understood: boolean;
  generated: boolean;
  promptTokens: number | undefined;
  cachedTokens: number | undefined;
  /** All that it said, reasoning and errors included. It must go no further than a search for markers. */
  text: string;
  reasons: boolean;
  refusal: Refusal | undefined;
}

const words = z.string().catch('');
const calls = z.array(z.object({ function: z.object({ arguments: words }) })).catch([]);
const said = z
  .object({ content: words, reasoning_content: words, reasoning: words, tool_calls: calls })
  .optional()
  .catch(undefined);
const partSchema = z.object({
  choices: z
    .array(z.object({ text: words, message: said, delta: said, finish_reason: words }))
    .optional()
    .catch(undefined),
  usage: z
    .object({
      prompt_tokens: z.int().positive(),
      prompt_tokens_details: z.object({ cached_tokens: z.int() }).optional().catch(undefined),
    })
    .optional()
    .catch(undefined),
  error: z.unknown().optional(),
});
const statusSchema = z.object({ code: z.int().min(400).max(599) });

/** Reads an answer to a completion or a chat, whole or streamed. */
export function readCompletion({ status, headers, body }: Pick<HttpAnswer, 'status' | 'headers' | 'body'>): Completion {
  const parts = jsonPartsOf(body).flatMap((part) => partSchema.safeParse(part).data ?? []);
  const choices = parts.flatMap((part) => part.choices ?? []);
  const messages = choices.flatMap(({ message, delta }) => message ?? delta ?? []);
  const reasoning = messages.map((each) => each.reasoning_content || each.reasoning).join('');
  const reply = [
    ...choices.map(({ text }) => text),
    ...messages.map(({ content, tool_calls }) => content + tool_calls.map((call) => call.function.arguments).join('')),
  ].join('');
  const generated = reasoning + reply !== '';
  const error = parts.find((part) => part.error)?.error;
  const aborted = choices.some((choice) => choice.finish_reason === 'abort');
  // Once text has come the prompt was served, however the reply ends.
  const failed = status !== 200 || (!generated && (error !== undefined || aborted));
  const complaint = status !== 200 ? body : (JSON.stringify(error) ?? '');
  const usage = parts.findLast((part) => part.usage)?.usage;
  return {
    status: failed && status === 200 ? (statusSchema.safeParse(error).data?.code ?? 400) : status,
    generated,
    understood: failed || choices.length > 0,
    promptTokens: usage?.prompt_tokens,
    cachedTokens: usage?.prompt_tokens_details?.cached_tokens,
    text: [reasoning, reply, complaint.replaceAll('\\n', ' ')].join('\n'),
    reasons: reasoning !== '' || reply.includes('<think>'),
    refusal: failed ? refusalIn(`${headers['x-smg-error-code'] ?? ''} ${complaint}`) : undefined,
  };
}

function jsonPartsOf(body: string): unknown[] {
  const events = Array.from(body.matchAll(/^data:(.*)$/gm), ([, data]) => data as string);
  return (events.length > 0 ? events : [body]).map((part) => unlessUnreadable(() => JSON.parse(part)));
}

function refusalIn(text: string): Refusal {
  const numberIn = (pattern: RegExp): number | undefined => {
    const digits = text.match(pattern)?.[1];
    return digits === undefined ? undefined : Number(digits.replaceAll(',', ''));
  };
  // SGLang 1.0.1 adds a sentence about the context to every refusal of a length, and the limit that it gives is inclusive.
  const onThisServer = numberIn(/context length is (\d+) tokens on this server/);
  const allowed = numberIn(/(?:maximum allowed length \(|accepts fewer than )(\d[\d,]*)/);
  const longest = (allowed && onThisServer) ?? numberIn(/maximum number of tokens: \d+ > (\d+)/);
  const limitTokens = longest === undefined ? allowed : longest + 1;
  return {
    by: text.match(/\b(prefill|decode)_bad_request\b/)?.[1] as Role | undefined,
    limitTokens,
    capacityTokens: limitTokens === undefined ? onThisServer : undefined,
    forContext: limitTokens === undefined && /\bcontext\b/i.test(text),
    forBytes: limitTokens === undefined && /\b(?:body|bytes|payload)\b/i.test(text),
  };
}
