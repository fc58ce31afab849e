import type { Prompt, Stretch } from '../protocol/prompts';

export interface ChatMessage {
  role: string;
  content: string;
}

export interface FramedPrompt {
  tokens: number[];
  /** The part that the client wrote. The rest is the template's. */
  typed: Stretch;
}

export interface ChatTemplate {
  frame(messages: readonly ChatMessage[]): FramedPrompt;
  /** One user message, with no token that spans the start of its text, so that filler can go there. */
  cut(message: string): FramedPrompt;
}

export interface Tokenizer {
  encode(text: string): number[];
  /** The same, a little at a time. A trained model's tokens may differ where the text was cut. */
  encodeInSteps(text: string): Iterable<number[]>;
  /** Every id is under this. */
  size: number;
  /** A token may hold part of a character, so text is put together from bytes. */
  bytesOf(token: number): Uint8Array;
  /** What goes before a prompt that has no template. It says nothing about anyone. */
  startTokens: readonly number[];
  /** Each ends a reply. */
  endTokens: ReadonlySet<number>;
  /** Left out of a reply's text. */
  specialTokens: ReadonlySet<number>;
  /** The copy model has none. */
  chat?: ChatTemplate;
}

/** Text as the whole of a prompt. */
export function barePrompt(tokenizer: Tokenizer, text: string): FramedPrompt {
  return startedPrompt(tokenizer, tokenizer.encode(text));
}

export function startedPrompt({ startTokens }: Tokenizer, typed: readonly number[]): FramedPrompt {
  return { tokens: startTokens.concat(typed), typed: { position: startTokens.length, count: typed.length } };
}

export function frameChat(tokenizer: Tokenizer, messages: readonly ChatMessage[]): FramedPrompt {
  return tokenizer.chat?.frame(messages) ?? barePrompt(tokenizer, joinMessages(messages));
}

/** The copy model finishes a phrase, so with no template the prompt ends where the last message does. */
export function joinMessages(messages: readonly ChatMessage[]): string {
  return messages.map(({ content }) => content).join('\n');
}

/** With room for `length` tokens. A trained model's ids may not fit in two bytes. */
export function packTokens({ chat }: Tokenizer, tokens: readonly number[], length = tokens.length): Prompt {
  const packed = chat ? new Uint32Array(length) : new Uint16Array(length);
  packed.set(tokens);
  return packed;
}
