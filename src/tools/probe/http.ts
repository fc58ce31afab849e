// All of the probe's traffic. It goes to the one address that it was given, whatever a server says.
import { type IncomingMessage, request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { isLoopbackName } from '../../base/loopback';
import type { Tenant } from './markers';

export const REQUEST_BUDGET = 1_000;
const MAX_BODY_BYTES = 4 * 2 ** 20;
const BACKOFF_MS = { first: 1_000, least: 250 };

export interface Connection {
  url: URL;
  keys: Record<Tenant, string | undefined>;
  /** Where each key came from, for an error to name. */
  keyNames?: Record<Tenant, string>;
  timeoutMs: number;
}

export interface HttpAnswer {
  status: number;
  headers: IncomingMessage['headers'];
  /** As much as came in time, up to the limit. */
  body: string;
  finished: boolean;
  /** From when the request had left, so connecting does not count. */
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
      const waitMs = Math.max(BACKOFF_MS.least, retryAfterMs(answer.headers['retry-after']) ?? backoffMs);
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
    if (this.sent >= REQUEST_BUDGET) throw new Ended(`The budget of ${count(REQUEST_BUDGET)} requests ran out.`);
    this.sent++;
    const headers = {
      'content-type': 'application/json',
      ...(keys[tenant] && { authorization: `Bearer ${keys[tenant]}` }),
    };
    // Not fetch, which cannot say when a request has left. Each has a connection of its own, so that closing it aborts no other.
    const request = (url.protocol === 'https:' ? secureRequest : plainRequest)(new URL(path, url), {
      method: body ? 'POST' : 'GET',
      headers,
      agent: false,
    });
    let [leftMs, hungUp] = [performance.now(), false];
    const hangUp = (): void => {
      hungUp = true;
      request.destroy();
    };
    let timer = setTimeout(hangUp, Math.max(patienceMs, this.connection.timeoutMs));
    request.once('finish', () => {
      leftMs = performance.now();
      clearTimeout(timer);
      // A timer waits at least a millisecond.
      if (patienceMs < 1) hangUp();
      else timer = setTimeout(hangUp, patienceMs).unref();
    });
    try {
      const response = await new Promise<IncomingMessage>((answered, failed) => {
        request
          .on('response', answered)
          .on('error', failed)
          .end(body && JSON.stringify(body));
      });
      this.answered = true;
      const read = await readBody(response);
      return { status: response.statusCode ?? 0, headers: response.headers, ...read, ms: performance.now() - leftMs };
    } catch (error) {
      if (hungUp) return null;
      const code = String((error as NodeJS.ErrnoException).code ?? '').match(/^[A-Z_]{1,40}$/)?.[0];
      const why = code ? ` (${code})` : '';
      if (this.answered && code !== 'ECONNREFUSED') throw new Interrupted(`The server dropped a connection${why}.`);
      throw this.failure(`The server could not be reached${why}.`);
    } finally {
      clearTimeout(timer);
      request.destroy();
    }
  }

  /** Before the server has answered anything, the address is at fault. After that, what was learned is kept. */
  failure(message: string): Error {
    return this.answered ? new Ended(message) : inputError(message, this.connection.url.href);
  }
}

function retryAfterMs(given = ''): number | undefined {
  const ms = /^\d+(\.\d+)?$/.test(given) ? 1000 * Number(given) : Date.parse(given) - Date.now();
  return ms > 0 ? ms : undefined;
}

/** A stream that breaks off may already have leaked, so what came of it is kept. */
async function readBody(response: IncomingMessage): Promise<Pick<HttpAnswer, 'body' | 'finished'>> {
  const chunks: Uint8Array[] = [];
  let [bytes, finished] = [0, true];
  try {
    for await (const chunk of response as AsyncIterable<Uint8Array>) {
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
