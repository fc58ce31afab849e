// The bug and its two fixes. The three engines differ in this file and nowhere else.
import type { Rejection } from '../protocol/config';
import type { RequestError } from '../protocol/messages';

/** A request has two ways to be over, in two fields. */
export interface EndFields {
  /** SGLang's `finished_reason`: it is over now. */
  finishedReason: RequestError | null;
  /** SGLang's `to_finish`: it was rejected, and something should end it soon. */
  pendingRejection: RequestError | null;
}

/** The faulty check. A rejected request is not finished yet, so it passes for a live one. */
function faultyCheck(request: EndFields): RequestError | null {
  return request.finishedReason;
}

/** The fixed check. */
function fixedCheck(request: EndFields): RequestError | null {
  return request.finishedReason ?? request.pendingRejection;
}

/** Why the admission queue should turn this request away, or null to let it in. */
export function reasonToRetireAtAdmission(rejection: Rejection, request: EndFields): RequestError | null {
  return rejection === 'at-admission' ? fixedCheck(request) : faultyCheck(request);
}

/** Why a request that prefill has just run should end before its pages are sent, or null to send them. */
export function reasonToRetireAfterForward(rejection: Rejection, request: EndFields): RequestError | null {
  return rejection === 'placeholder' ? faultyCheck(request) : fixedCheck(request);
}
