import type { RequestReport } from '../../audit/report';
import { InputError } from '../../base/errors';
import type { EngineConfig } from '../../protocol/config';
import type { RequestError } from '../../protocol/messages';
import { describeError } from '../../text/errors';

export class ApiError extends Error {
  readonly headers: Record<string, string> = {};

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    readonly param: string | null = null,
  ) {
    super(message);
    // Retrying would only hide what a failed check is there to show.
    if (status === 500) this.headers['x-should-retry'] = 'false';
  }

  get body() {
    const type =
      this.status >= 500 ? 'server_error' : this.status === 429 ? 'rate_limit_error' : 'invalid_request_error';
    return { error: { message: this.message, type, param: this.param, code: this.code } };
  }
}

type Failure = Pick<RequestReport, 'status' | 'errorFrom'> & { error: RequestError };

/**
 * A header names the side that refused, as SGLang's routers do. Under its rules so does the body.
 * Under the simple ones the body keeps the codes that programs already match on.
 */
export function engineError(
  { status, error, errorFrom }: Failure,
  { rules }: EngineConfig,
  message = describeError(error),
): ApiError {
  const tooLong = error.code === 'over-context' || error.code === 'over-limit';
  const ownCode = tooLong ? 'context_length_exceeded' : error.code.replace('-', '_');
  // Both workers refuse a prompt that is over the context, and the router was seen to pass on decode's answer.
  const side = error.code === 'over-context' ? 'decode' : errorFrom;
  const routersCode = side && `${side}_${status === 400 ? 'bad_request' : 'internal_error'}`;
  const failure = new ApiError(status ?? 500, (rules === 'sglang' && routersCode) || ownCode, message);
  if (routersCode) failure.headers['x-smg-error-code'] = routersCode;
  return failure;
}

export function queueFull(): ApiError {
  return new ApiError(429, 'queue_full', 'This lane has too much under way. Try again shortly.');
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof InputError) {
    const param = error.problems[0]?.field || null;
    return new ApiError(400, 'invalid_value', param ? error.message : `The body ${error.message}`, param);
  }
  console.error('kvlab: internal error. Please report it.\n', error);
  return new ApiError(500, 'internal_error', 'KV Leak Lab failed on this request.');
}
