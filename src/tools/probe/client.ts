// Sends prompts, and keeps of each answer only what the checks need. No text from the server gets past this file.
import type { Completion } from './completion';
import { readCompletion } from './completion';
import type { Http } from './http';
import { Interrupted } from './http';
import type { Marker, Markers } from './markers';

export type Api = 'completions' | 'chat/completions';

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
