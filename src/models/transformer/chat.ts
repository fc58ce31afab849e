// Puts messages through a model's chat template, and works out which tokens are the client's.

import { Template } from '@huggingface/jinja';
import * as z from 'zod';
import { inputError } from '../../base/errors';
import type { ChatMessage, ChatTemplate, FramedPrompt, Tokenizer } from '../tokenizer';
import { barePrompt, frameChat } from '../tokenizer';
import type { ModelFiles } from './files';
import { fileError, readText } from './files';

const TEMPLATE_FILE = 'chat_template.jinja';
/** Stands in for a message, to find where the template puts one. */
const BLANK = 'KVLABMESSAGE';
/** Some templates print today's date unless given one, and a run must not change from day to day. */
const FIXED = { add_generation_prompt: true, date_string: '1 Jan 2026' };

const listedSchema = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);

type Plain = Omit<Tokenizer, 'chat'>;

export async function readChatTemplate(
  files: ModelFiles,
  configured: unknown,
  marks: Record<string, string>,
  tokenizer: Plain,
): Promise<ChatTemplate> {
  const source = files.sizes.has(TEMPLATE_FILE)
    ? await readText(files, TEMPLATE_FILE)
    : z.union([z.string(), listedSchema]).catch(undefined).parse(configured);
  if (source === undefined) return withoutTemplate(tokenizer);
  try {
    const template = new Template(source);
    return chatThrough((messages) => template.render({ messages, ...marks, ...FIXED }), tokenizer);
  } catch (error) {
    throw fileError(files, 'The chat template', `cannot be used: ${(error as Error).message}`);
  }
}

/** A base model gets the messages as they are. */
function withoutTemplate(tokenizer: Plain): ChatTemplate {
  return {
    frame: (messages) => frameChat(tokenizer, messages),
    cut: (message) => barePrompt(tokenizer, message),
  };
}

function chatThrough(render: (messages: readonly ChatMessage[]) => string, { encode }: Plain): ChatTemplate {
  /** The template's own text before the first message, and after the last. */
  const endsOf = (messages: readonly ChatMessage[]): [string, string] => {
    const parts = render(messages.map(({ role }) => ({ role, content: BLANK }))).split(BLANK);
    if (parts.length < 2) throw new Error('it leaves the message out.');
    return [parts[0] as string, parts.at(-1) as string];
  };
  const [opening, closing] = endsOf([{ role: 'user', content: '' }]);
  const frame = (messages: readonly ChatMessage[]): FramedPrompt => {
    const [before, after] = endsOf(messages).map(encode) as [number[], number[]];
    const tokens = encode(render(messages));
    const position = sharedLength(tokens, before);
    return { tokens, typed: { position, count: lengthBefore(tokens.slice(position), after) } };
  };
  return {
    frame(messages) {
      try {
        return frame(messages);
      } catch (error) {
        throw inputError((error as Error).message);
      }
    },
    cut(content) {
      const [head, tail] = [encode(opening), encode(render([{ role: 'user', content }]).slice(opening.length))];
      return {
        tokens: head.concat(tail),
        typed: { position: head.length, count: lengthBefore(tail, encode(closing)) },
      };
    },
  };
}

function sharedLength(a: readonly number[], b: readonly number[]): number {
  const differs = a.findIndex((token, index) => token !== b[index]);
  return differs < 0 ? a.length : differs;
}

/** How many tokens come before those that are also the end of `ending`. */
function lengthBefore(tokens: readonly number[], ending: readonly number[]): number {
  return tokens.length - sharedLength(tokens.toReversed(), ending.toReversed());
}
