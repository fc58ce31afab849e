// Sends prompts, and keeps of each answer only what the checks need. No text from the server gets past this file.
import { inputError } from '../../base/errors';
import type { Completion } from './completion';
import { readCompletion } from './completion';
import type { Http } from './http';
import { Interrupted } from './http';
import type { Marker, Markers } from './markers';

export type Api = 'completions' | 'chat/completions';

export interface Answer extends Omit<Completion, 'text' | 'understood'> {
  /** Whether it repeats its own prompt's marker. A model need not. */
  echoed: boolean;
  crossed: Marker | undefined;
  ms: number;
}

export class Client {
  api: Api = 'completions';
  /** Whether the server has ever taken a prompt. Until then a refused key is the user's mistake, and no result. */
  private served = false;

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
    if (answer.status === 401 || answer.status === 403) throw this.refusedKey(own, answer.status);
    const { text, understood, ...completion } = readCompletion(answer);
    if (!understood) throw new Interrupted('A 200 was not an OpenAI completion.');
    this.served ||= completion.status === 200 && own.tenant === 'B';
    return { ...completion, ...this.markers.read(text, own), ms: answer.ms };
  }

  private body(prompt: string, maxTokens: number): object {
    const { extraBody } = this;
    return {
      model: this.model,
      temperature: 0,
      ...(extraBody.stream === true && { stream_options: { include_usage: true } }),
      ...extraBody,
      ...(this.api === 'completions' ? { prompt } : { messages: [{ role: 'user', content: prompt }] }),
      max_tokens: maxTokens,
    };
  }

  private refusedKey({ tenant }: Marker, status: number): Error {
    const hasKey = this.http.connection.keys[tenant] !== undefined;
    const message = hasKey
      ? `The server refused this key with a ${status}.`
      : `is not set, and the server answers ${status} without a key.`;
    return this.served
      ? new Interrupted(`Tenant ${tenant} got a ${status}.`)
      : inputError(message, `KVLAB_KEY_${tenant}`);
  }
}
