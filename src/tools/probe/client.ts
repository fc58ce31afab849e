// All of the probe's traffic. No text from the server gets past this file, other than a model's name to send back.
import * as z from 'zod';
import { inputError } from '../../base/errors';
import type { Account, Marker, Markers } from './markers';

export const REQUEST_BUDGET = 200;
const MAX_BODY_BYTES = 4 * 2 ** 20;

export interface Connection {
  url: URL;
  keys: Record<Account, string>;
  timeoutMs: number;
}

export interface HttpReply {
  status: number;
  promptTokens: number | undefined;
  /** Whether it repeats the prompt's own marker. */
  echoed: boolean;
  /** The other tenant's marker, if it holds one. */
  crossed: Marker | undefined;
  ms: number;
}

/** The probe cannot go on. Its message is our own, and fit to show. */
export class Interrupted extends Error {}

const completionSchema = z.object({
  choices: z.array(z.object({ text: z.string() })),
  usage: z.object({ prompt_tokens: z.int().positive() }).optional().catch(undefined),
});

export class Client {
  sent = 0;
  model = 'default';
  private answered = false;

  constructor(
    private readonly connection: Connection,
    private readonly markers: Markers,
  ) {}

  /** Undefined unless it is a 200 of that shape. */
  async get<Schema extends z.ZodType>(path: string, schema: Schema): Promise<z.output<Schema> | undefined> {
    const { status, json } = await this.send(path, 'A');
    return status === 200 ? schema.safeParse(json).data : undefined;
  }

  async complete(own: Marker, prompt: string, maxTokens: number): Promise<HttpReply> {
    const startMs = performance.now();
    const { status, json } = await this.send('v1/completions', own.tenant, this.body(prompt, maxTokens));
    if (status === 401 || status === 403)
      throw inputError(`The server refused this key with a ${status}.`, `KVLAB_KEY_${own.tenant}`);
    const completion = completionSchema.safeParse(json).data;
    if (status === 200 && !completion) throw new Interrupted('A 200 was not an OpenAI completion.');
    // Any part of any body could hold a marker, an error message included.
    const text = completion?.choices.map((choice) => choice.text).join('\n') ?? JSON.stringify(json ?? '');
    return {
      status,
      promptTokens: completion?.usage?.prompt_tokens,
      ...this.markers.read(text, own),
      ms: performance.now() - startMs,
    };
  }

  /** Hangs up after `afterMs`. False if the reply was quicker. */
  async abandon(own: Marker, prompt: string, maxTokens: number, afterMs: number): Promise<boolean> {
    const hangUp = AbortSignal.timeout(Math.ceil(afterMs));
    const { status } = await this.send('v1/completions', own.tenant, this.body(prompt, maxTokens), hangUp);
    return status === 0;
  }

  private body(prompt: string, maxTokens: number): string {
    return JSON.stringify({ model: this.model, prompt, max_tokens: maxTokens, temperature: 0 });
  }

  /** The status is 0 if `hangUp` fired. */
  private async send(
    path: string,
    tenant: Account,
    body?: string,
    hangUp?: AbortSignal,
  ): Promise<{ status: number; json?: unknown }> {
    const { url, keys, timeoutMs } = this.connection;
    if (this.sent >= REQUEST_BUDGET) throw new Interrupted(`The budget of ${REQUEST_BUDGET} requests ran out.`);
    this.sent++;
    const signal = hangUp ?? AbortSignal.timeout(timeoutMs);
    const headers = { authorization: `Bearer ${keys[tenant]}`, 'content-type': 'application/json' };
    let answer: { status: number; json: unknown };
    try {
      const response = await fetch(new URL(path, url), {
        method: body ? 'POST' : 'GET',
        headers,
        body,
        signal,
        redirect: 'manual',
      });
      answer = { status: response.status, json: await readJson(response) };
    } catch (error) {
      if (hangUp?.aborted) return { status: 0 };
      const code = String((error as { cause?: { code?: unknown } }).cause?.code ?? '').match(/^[A-Z_]{1,40}$/)?.[0];
      const reason = signal.aborted
        ? `gave no answer in ${timeoutMs / 1000} s`
        : `could not be reached${code ? ` (${code})` : ''}`;
      throw this.answered ? new Interrupted(`The server ${reason}.`) : inputError(`The server ${reason}.`, url.href);
    }
    if (answer.status >= 300 && answer.status < 400) {
      throw inputError(
        `The server redirects (${answer.status}), and the probe follows no redirect. Give the final address.`,
        url.href,
      );
    }
    this.answered = true;
    return answer;
  }
}

async function readJson({ body }: Response): Promise<unknown> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) return undefined;
    chunks.push(chunk);
  }
  try {
    return JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}
