// All of the probe's traffic. It goes to the one address that it was given, whatever a server says.
import { setTimeout as sleep } from 'node:timers/promises';
import { inputError } from '../../base/errors';
import { isLoopbackName } from '../../base/loopback';
import type { Tenant } from './markers';

export const REQUEST_BUDGET = 200;
const MAX_BODY_BYTES = 4 * 2 ** 20;
const BACKOFF_MS = { first: 1_000, least: 250 };

export interface Connection {
  url: URL;
  keys: Record<Tenant, string | undefined>;
  timeoutMs: number;
}

export interface HttpAnswer {
  status: number;
  headers: Headers;
  /** As much as came in time, up to the limit. */
  body: string;
  finished: boolean;
  ms: number;
}

/** A check cannot go on. Its message is our own, and fit to show. */
export class Interrupted extends Error {}

/** Nor can any later one. */
export class Ended extends Interrupted {}

export class Http {
  sent = 0;
  private answered = false;

  constructor(readonly connection: Connection) {}

  /** Null if no answer has begun within `patienceMs`, when it hangs up. It waits out a 429 for as long as the timeout. */
  async send(
    path: string,
    tenant: Tenant,
    body?: object,
    patienceMs = this.connection.timeoutMs,
  ): Promise<HttpAnswer | null> {
    for (let waitedMs = 0, backoffMs = BACKOFF_MS.first; ; backoffMs *= 2) {
      const answer = await this.sendOnce(path, tenant, body, patienceMs);
      if (answer?.status !== 429) return answer;
      const waitMs = Math.max(BACKOFF_MS.least, retryAfterMs(answer.headers) ?? backoffMs);
      waitedMs += waitMs;
      if (waitedMs > this.connection.timeoutMs)
        throw new Ended(
          `The server answers 429, and would for longer than --timeout (${this.connection.timeoutMs / 1000} s).`,
        );
      await sleep(waitMs);
    }
  }

  private async sendOnce(
    path: string,
    tenant: Tenant,
    body: object | undefined,
    patienceMs: number,
  ): Promise<HttpAnswer | null> {
    const { url, keys } = this.connection;
    if (this.sent >= REQUEST_BUDGET) throw new Ended(`The budget of ${REQUEST_BUDGET} requests ran out.`);
    this.sent++;
    const request = {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json', ...(keys[tenant] && { authorization: `Bearer ${keys[tenant]}` }) },
      body: body && JSON.stringify(body),
      redirect: 'manual',
    } as const;
    const [signal, startMs] = [AbortSignal.timeout(Math.ceil(patienceMs)), performance.now()];
    try {
      const response = await fetch(new URL(path, url), { ...request, signal });
      this.answered = true;
      const { status, headers } = response;
      return { status, headers, ...(await readBody(response)), ms: performance.now() - startMs };
    } catch (error) {
      const code = String((error as { cause?: { code?: unknown } }).cause?.code ?? '').match(/^[A-Z_]{1,40}$/)?.[0];
      // Node's fetch has a timeout of its own, as long as our longest.
      if (signal.aborted || code === 'UND_ERR_HEADERS_TIMEOUT') return null;
      const why = code ? ` (${code})` : '';
      if (this.answered && code !== 'ECONNREFUSED') throw new Interrupted(`The server dropped a connection${why}.`);
      throw this.failure(`The server could not be reached${why}.`);
    }
  }

  /** Before the server has answered anything, the address is at fault. After that, what was learned is kept. */
  failure(message: string): Error {
    return this.answered ? new Ended(message) : inputError(message, this.connection.url.href);
  }
}

function retryAfterMs(headers: Headers): number | undefined {
  const given = headers.get('retry-after') ?? '';
  const ms = /^\d+(\.\d+)?$/.test(given) ? 1000 * Number(given) : Date.parse(given) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** A stream that breaks off may already have leaked, so what came of it is kept. */
async function readBody({ body }: Response): Promise<Pick<HttpAnswer, 'body' | 'finished'>> {
  const chunks: Uint8Array[] = [];
  let [bytes, finished] = [0, true];
  try {
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      bytes += chunk.length;
      if (bytes > MAX_BODY_BYTES) break;
      chunks.push(chunk);
    }
  } catch {
    finished = false;
  }
  return { body: Buffer.concat(chunks).toString(), finished };
}

/** A server may send anything at all. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const CONFIRM_FLAG = '--i-operate-this-server';

/** The server's root, from a URL with or without /v1. It looks only at the text, and resolves no name. */
export function checkTarget(text: string, confirmed: boolean): URL {
  const fail = (message: string): Error => inputError(message, '--url');
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw fail('must start with http:// or https://, as in http://127.0.0.1:4690.');
  if (url.username || url.password || url.search || url.hash) {
    throw fail('must have no user, password, query or fragment. Keys go in KVLAB_KEY_A and KVLAB_KEY_B.');
  }
  if (!confirmed && !isLoopbackName(url.hostname)) {
    throw fail(
      `${url.hostname} is not loopback. The probe provokes a leak and fills the cache, so aim it only at a test deployment that you operate, and confirm that with ${CONFIRM_FLAG}.`,
    );
  }
  url.pathname = url.pathname.replace(/(\/v1(\/(chat\/)?completions)?)?\/*$/, '/');
  return url;
}
