// Sends prompts, and keeps of each answer only what the checks need. No text from the server gets past this file.
import * as z from 'zod';
import type { Role } from '../../protocol/workers';
import { type Http, type HttpAnswer, Interrupted, unlessUnreadable } from './http';
import type { Marker, Markers } from './markers';

type Api = 'completions' | 'chat/completions';

export interface Answer extends Omit<Completion, 'text' | 'understood' | 'generated'> {
  /** Whether it repeats its own prompt's marker. A model need not. */
  echoed: boolean;
  crossed: Marker | undefined;
  /** False for a stream that was still going when the probe hung up. */
  finished: boolean;
  ms: number;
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
  async complete(own: Marker, prompt: string, maxTokens: number, patienceMs?: number): Promise<Answer | null> {
    const answer = await this.http.send(`v1/${this.api}`, own.tenant, this.body(prompt, maxTokens), patienceMs);
    if (!answer) return null;
    const { text, understood, generated, ...completion } = readCompletion(answer);
    const { finished, ms } = answer;
    if (!finished && !generated && !completion.refusal) return null;
    if (!understood) throw new Interrupted('A 200 was not an OpenAI completion.');
    return { ...completion, ...this.markers.read(text, own), finished, ms };
  }

  private body(prompt: string, maxTokens: number): object {
    const { extraBody } = this;
    return {
      model: this.model,
      temperature: 0,
      ...(extraBody.stream === true && { stream_options: { include_usage: true } }),
      ...extraBody,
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
  /** The limit that a scheduler's message gave. */
  limitTokens: number | undefined;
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
  usage: z.object({ prompt_tokens: z.int().positive() }).optional().catch(undefined),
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
  return {
    status: failed && status === 200 ? (statusSchema.safeParse(error).data?.code ?? 400) : status,
    generated,
    understood: failed || choices.length > 0,
    promptTokens: parts.findLast((part) => part.usage)?.usage?.prompt_tokens,
    text: [reasoning, reply, complaint.replaceAll('\\n', ' ')].join('\n'),
    reasons: reasoning !== '' || reply.includes('<think>'),
    refusal: failed ? refusalIn(`${headers.get('x-smg-error-code') ?? ''} ${complaint}`) : undefined,
  };
}

function jsonPartsOf(body: string): unknown[] {
  const events = Array.from(body.matchAll(/^data:(.*)$/gm), ([, data]) => data as string);
  return (events.length > 0 ? events : [body]).map((part) => unlessUnreadable(() => JSON.parse(part)));
}

function refusalIn(text: string): Refusal {
  const limit = text.match(/(?:maximum allowed length \(|accepts fewer than )([\d,]+)/)?.[1];
  return {
    by: text.match(/\b(prefill|decode)_bad_request\b/)?.[1] as Role | undefined,
    limitTokens: limit === undefined ? undefined : Number(limit.replaceAll(',', '')),
    forContext: limit === undefined && /\bcontext\b/i.test(text),
    forBytes: limit === undefined && /\b(?:body|bytes|payload)\b/i.test(text),
  };
}
