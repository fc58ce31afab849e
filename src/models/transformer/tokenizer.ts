// A trained model's own tokenizer, from tokenizer.json.

import { Template } from '@huggingface/jinja';
import { Tokenizer as HubTokenizer } from '@huggingface/tokenizers';
import * as z from 'zod';
import { remembered } from '../../base/collections';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import {
  barePrompt,
  type ChatMessage,
  type ChatTemplate,
  type FramedPrompt,
  frameChat,
  type Tokenizer,
} from '../tokenizer';
import { fileError, type ModelFiles, readJson, readText } from './files';
import type { Shape } from './shape';

const VOCABULARY_FILE = 'tokenizer.json';
const SETTINGS_FILE = 'tokenizer_config.json';
/** Several times what the largest pool can hold. */
const MOST_CHARACTERS = 2 ** 20;
const STEP_CHARACTERS = 1_024;

const settingsSchema = z.looseObject({});
const utf8 = new TextEncoder();

export async function readTokenizer(files: ModelFiles, shape: Shape): Promise<Tokenizer> {
  const definition = await readJson(files, VOCABULARY_FILE, settingsSchema);
  const settings = files.sizes.has(SETTINGS_FILE) ? await readJson(files, SETTINGS_FILE, settingsSchema) : {};
  let library: HubTokenizer;
  try {
    library = new HubTokenizer(definition, settings);
  } catch (error) {
    throw fileError(files, VOCABULARY_FILE, `cannot be used: ${(error as Error).message}`);
  }
  const encode = (text: string): number[] => {
    if (text.length > MOST_CHARACTERS)
      throw inputError(`is over the limit of ${count(MOST_CHARACTERS)} characters for a trained model.`);
    // The library leaves a hole for a byte that the vocabulary lacks. Hugging Face's own code drops that byte.
    const tokens = library.encode(text, { add_special_tokens: false }).ids.filter((token) => token !== undefined);
    if (tokens.some((token) => token >= shape.vocabulary))
      throw fileError(files, VOCABULARY_FILE, 'has tokens that the weights lack. Is it another model’s?');
    return tokens;
  };
  const added = library.get_added_tokens_decoder();
  const spell = JSON.stringify(definition.decoder ?? null).includes('"ByteLevel"') ? byteLevelBytes : pieceBytes;
  const known = new Map<number, Uint8Array>();
  const bytesOf = (token: number): Uint8Array =>
    remembered(known, token, () => {
      // Some matrices have spare rows, which spell nothing.
      const piece = library.id_to_token(token) ?? '';
      return added.has(token) ? utf8.encode(piece) : spell(piece);
    });
  const endTokens = new Set(shape.endTokens);
  const specialTokens = new Set([...added].filter(([, token]) => token.special).map(([id]) => id));
  const named = library.token_to_id(textOfToken(settings.eos_token));
  if (named !== undefined) endTokens.add(named);
  const startTokens = library.encode('').ids.filter((token, index) => index === 0 || !endTokens.has(token));
  function* encodeInSteps(text: string): Iterable<number[]> {
    for (let at = 0; at < text.length; at += STEP_CHARACTERS) yield encode(text.slice(at, at + STEP_CHARACTERS));
  }
  const plain = { encode, encodeInSteps, size: shape.vocabulary, bytesOf, startTokens, endTokens, specialTokens };
  const marks = { bos_token: textOfToken(settings.bos_token), eos_token: textOfToken(settings.eos_token) };
  return { ...plain, chat: await readChatTemplate(files, settings.chat_template, marks, plain) };
}

function textOfToken(token: unknown): string {
  return z
    .union([z.string(), z.object({ content: z.string() }).transform(({ content }) => content)])
    .catch('')
    .parse(token);
}

/** Byte-level vocabularies write a byte as the Latin-1 character of that number, or if that does not print, as one from 256 up. */
const UNPRINTED_BYTES = [...Array(256).keys()].filter(
  (byte) => byte <= 32 || (byte >= 127 && byte <= 160) || byte === 173,
);

function byteLevelBytes(piece: string): Uint8Array {
  return Uint8Array.from(
    piece,
    (character) => UNPRINTED_BYTES[character.charCodeAt(0) - 256] ?? character.charCodeAt(0),
  );
}

/** SentencePiece's way: a low bar for a space, and a byte by its number. */
function pieceBytes(piece: string): Uint8Array {
  const byte = piece.match(/^<(0x[0-9A-F]{2})>$/)?.[1];
  return byte ? Uint8Array.of(Number(byte)) : utf8.encode(piece.replaceAll('▁', ' '));
}

// Puts messages through a model's chat template, and works out which tokens are the client's.

const TEMPLATE_FILE = 'chat_template.jinja';
/** Stands in for a message, to find where the template puts one. */
const BLANK = 'KVLABMESSAGE';
/** Some templates print today's date unless given one, and a run must not change from day to day. */
const FIXED = { add_generation_prompt: true, date_string: '1 Jan 2026' };

const listedSchema = z
  .array(z.object({ name: z.string(), template: z.string() }))
  .transform((templates) => templates.find(({ name }) => name === 'default')?.template);

type Plain = Omit<Tokenizer, 'chat'>;

async function readChatTemplate(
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
