import type { RequestReport } from '../../audit/report';
import { InputError } from '../../base/errors';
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

  /** It comes from the scheduler, past the router, so it names no side. Its code is the status that it would have had. */
  get sglangEvent() {
    const type = this.status === 400 ? 'BAD_REQUEST' : 'INTERNAL_SERVER_ERROR';
    return { error: { object: 'error', message: this.message, type, param: null, code: this.status } };
  }
}

type Failure = Pick<RequestReport, 'status' | 'errorFrom'> & { error: RequestError };

/** The code names the side that refused, in the body and in a header, as SGLang's routers do. */
export function engineError({ status, error, errorFrom }: Failure, message = describeError(error)): ApiError {
  // Both workers refuse a prompt that is over the context, and the router was seen to pass on decode's answer.
  const side = error.code === 'over-context' ? 'decode' : errorFrom;
  // No worker answered: the request was cancelled.
  if (!side) return new ApiError(status ?? 500, error.code, message);
  const failure = new ApiError(status ?? 500, `${side}_${status === 400 ? 'bad_request' : 'internal_error'}`, message);
  failure.headers['x-smg-error-code'] = failure.code;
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
