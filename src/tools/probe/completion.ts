// Reads an answer to a completion or a chat, whole or streamed.
import * as z from 'zod';
import type { Role } from '../../protocol/workers';
import { type HttpAnswer, unlessUnreadable } from './http';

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

export interface Completion {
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
