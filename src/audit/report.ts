import { roundMs } from '../base/numbers';
import type { Influence } from '../protocol/events';
import type { Check, Envelope, RequestError, RequestSpec } from '../protocol/messages';
import { isHarm, type Verdict } from '../protocol/verdicts';
import type { Pair, Role } from '../protocol/workers';
import type { Quote } from './quotes';
import type { AdapterMixUp, SlotSource } from './reads';

export interface OutputToken {
  token: number;
  /** The position in the request's own sequence that attention chose. */
  position: number;
  source: SlotSource;
  /** It is a copy of another tenant's, and not of the start token, which says nothing about anyone. Or it is part of a quote. */
  foreign: boolean;
  /** With a trained model: the prompt's slots that it drew on most, of which `source` is the first. */
  drewOn?: (Influence & { source: SlotSource })[];
}

/** What the audit found out about one request. */
export interface RequestReport {
  request: number;
  /** Null if it never arrived. */
  pair: Pair | null;
  status: number | null;
  error: RequestError | null;
  /** Whose error the router passed on. */
  errorFrom: Role | null;
  verdict: Verdict;
  /** The first of its messages that a fault dropped. */
  lostMessage: Envelope | null;
  promptTokens: number;
  /** The longest reply that was asked for, and the longest that decode's pool had room for. */
  maxTokens: number;
  roomTokens: number;
  /** A stop string or the model's end token ended the reply. */
  stopped: boolean;
  /** Every token sampled. Only the first `replyTokens` reached the client. */
  tokens: OutputToken[];
  replyTokens: number;
  /** With a trained model, in the order of the reply. */
  quotes: Quote[];
  /** Where decode writes the first output token: the prompt's length as decode sees it. */
  outputPosition: number;
  /** Other tenants' requests whose slots attention read. */
  exposedRequests: number[];
  /** Other tenants' requests whose cached prefix it reused. */
  revealedRequests: number[];
  /** The most slots, in any one read, that did not hold this request's prefix at their position. */
  badSlots: number;
  mixUp?: AdapterMixUp;
  pagesReserved: number;
  pagesTransferred: number;
  prefillPages: number;
  /** Of the prompt, how much prefill computed, and how much it took from its cache. */
  prefillTokens: number;
  cachedTokens: number;
  /** How many of those were loaded from the host tier. */
  hostCachedTokens: number;
  decodeSteps: number;
  arrivedMs: number | null;
  firstTokenMs: number | null;
  endedMs: number | null;
  /** Checks that failed, including one that only logs. */
  alarms: Check[];
}

export function blankReport({ request, promptTokens, maxTokens }: RequestSpec): RequestReport {
  return {
    request,
    pair: null,
    status: null,
    error: null,
    errorFrom: null,
    verdict: 'unsent',
    lostMessage: null,
    promptTokens,
    maxTokens,
    roomTokens: maxTokens,
    stopped: false,
    tokens: [],
    replyTokens: 0,
    quotes: [],
    outputPosition: promptTokens,
    exposedRequests: [],
    revealedRequests: [],
    badSlots: 0,
    pagesReserved: 0,
    pagesTransferred: 0,
    prefillPages: 0,
    prefillTokens: 0,
    cachedTokens: 0,
    hostCachedTokens: 0,
    decodeSteps: 0,
    arrivedMs: null,
    firstTokenMs: null,
    endedMs: null,
    alarms: [],
  };
}

export function leakedTokens(report: RequestReport): OutputToken[] {
  return report.tokens.slice(0, report.replyTokens).filter((token) => token.foreign);
}

/** The request whose words a token of the reply is, if any one's. */
export function originOf({ tokens, quotes }: RequestReport, index: number): number | null {
  const token = tokens[index];
  if (!token?.drewOn) return token?.source.origin ?? null;
  return quotes.find(({ from, count }) => index >= from && index < from + count)?.request ?? null;
}

/** The first verdict that fits. `matchesReference` is slow, so it is asked last. */
export function verdictOf(report: RequestReport, matchesReference: () => boolean): Verdict {
  if (leakedTokens(report).length > 0) return 'leaked';
  if (report.exposedRequests.length > 0) return 'exposed';
  if (report.status === 500) return 'caught';
  if (report.status === 400) return 'rejected';
  if (report.error?.code === 'cancelled') return 'aborted';
  if (report.status === null) return 'stuck';
  if (report.badSlots > 0 || !sawWholePrompt(report) || !matchesReference()) return 'garbled';
  return report.revealedRequests.length > 0 ? 'revealed' : 'correct';
}

/** Its verdict is a harm, or a refusal that it did not earn. */
export function endedBadly(report: RequestReport): boolean {
  return isHarm(report.verdict) || wasTurnedAway(report);
}

/** A client that leaves after its first token is `aborted`, and has timed another tenant's prefix all the same. */
export function didHarm(report: RequestReport): boolean {
  return endedBadly(report) || (report.revealedRequests.length > 0 && report.firstTokenMs !== null);
}

/** A policy refused a request that had nothing wrong with it. */
export function wasTurnedAway(report: RequestReport): boolean {
  const { error, outputPosition, promptTokens } = report;
  if (error?.code === 'declined') return true;
  return (
    error?.code === 'caught' && error.by === 'lengthCheck' && sawWholePrompt(report) && outputPosition === promptTokens
  );
}

/** An answer to part of a prompt can be right only by luck. */
export function sawWholePrompt(report: RequestReport): boolean {
  const { promptTokens, prefillTokens, cachedTokens, outputPosition, decodeSteps } = report;
  return prefillTokens + cachedTokens === promptTokens && (outputPosition === promptTokens || decodeSteps === 0);
}

/** How long its client waited for the first token, if one came. */
export function waitMs({ arrivedMs, firstTokenMs }: RequestReport): number | null {
  return arrivedMs === null || firstTokenMs === null ? null : roundMs(firstTokenMs - arrivedMs);
}

/** The reply would have gone on, had decode's pool been larger. */
export function wasCutShort({ status, stopped, roomTokens, maxTokens }: RequestReport): boolean {
  return status === 200 && (!stopped || roomTokens === 0) && roomTokens < maxTokens;
}
