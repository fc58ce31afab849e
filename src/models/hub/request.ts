// One request to the hub. Its JavaScript library waits out no rate limit, so this waits as its Python library does.

import ky, { HTTPError, TimeoutError } from 'ky';
import { InputError, inputError } from '../../base/errors';

export interface Hub {
  hubUrl: string;
  /** Messages name its `source`, and never show its `value`. */
  token?: { value: string; source: string };
  /** Set where there is something better to do than wait for a busy hub. */
  impatient?: boolean;
  onWait?(notice: string): void;
}

export const HUB_URL = 'https://huggingface.co';
const ANSWER_WITHIN_SECONDS = 20;
const RETRIES = 5;
const BUSY_STATUSES = [408, 429, 500, 502, 503, 504];
const LONGEST_BACKOFF_SECONDS = 8;
const LONGEST_WAIT_SECONDS = 600;

/** Throws unless the answer is a success. Only its beginning is timed: the body may take as long as it needs. */
export async function fetchFrom(hub: Hub, url: RequestInfo | URL, init: RequestInit = {}): Promise<Response> {
  refuseUnsendable(hub);
  const headers = new Headers(init.headers);
  if (hub.token) headers.set('authorization', `Bearer ${hub.token.value}`);
  let seconds = 0;
  return ky(url, {
    ...init,
    headers,
    timeout: 1000 * ANSWER_WITHIN_SECONDS,
    retry: {
      limit: hub.impatient ? 0 : RETRIES,
      delay: () => 1000 * seconds,
      shouldRetry({ error, retryCount }) {
        if (!(error instanceof HTTPError) || !BUSY_STATUSES.includes(error.response.status)) return false;
        seconds = secondsAskedBy(error.response) ?? Math.min(2 ** (retryCount - 1), LONGEST_BACKOFF_SECONDS);
        if (seconds > LONGEST_WAIT_SECONDS) return false;
        hub.onWait?.(`The hub is busy (HTTP ${error.response.status}). Trying again in ${seconds} s`);
        return true;
      },
    },
  });
}

/** `fetch` refuses these too, but quotes the secret as it does. */
function refuseUnsendable({ hubUrl, token }: Hub): void {
  if (token && !/^[!-~]+$/.test(token.value))
    throw inputError('holds a character that cannot be in a token. Copy the token again.', token.source);
  if (/\/\/[^/]*@/.test(hubUrl))
    throw inputError('must not hold a user name or a password. Put a token in HF_TOKEN.', 'HF_ENDPOINT');
}

/** The hub's own header reads `"api";r=0;t=55`: no requests remain for 55 seconds, rounded down. */
function secondsAskedBy({ headers }: Response): number | undefined {
  const reset = headers.get('ratelimit')?.match(/;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d+)/)?.[1];
  if (reset !== undefined) return Number(reset) + 1;
  const after = headers.get('retry-after')?.match(/^\d+$/)?.[0];
  return after === undefined ? undefined : Number(after);
}

export function hubError(id: string, { hubUrl, token }: Hub, failure: unknown): Error {
  if (failure instanceof InputError) return failure;
  const instead = 'or give a folder that holds its files.';
  if (!(failure instanceof HTTPError))
    return inputError(`Cannot reach ${hubUrl} to fetch it (${reasonOf(failure)}). Check the network, ${instead}`, id);
  const { status } = failure.response;
  if (![401, 403, 404].includes(status))
    return inputError(`${hubUrl} answered with HTTP ${status}. Try again later, ${instead}`, id);
  const refusal = token ? `does not accept the token in ${token.source}` : 'wants a token';
  return inputError(`${hubUrl} has no such model, or ${refusal} for it (HTTP ${status}). Check the id, ${instead}`, id);
}

export function reasonOf(failure: unknown): string {
  if (failure instanceof TimeoutError) return `no answer in ${ANSWER_WITHIN_SECONDS} s`;
  const { message, cause } = failure as Error;
  return (cause instanceof Error && cause.message) || message;
}
