import type { RequestReport } from '../audit/report';
import { didHarm, leakedTokens, sawWholePrompt, waitMs, wasCutShort, wasTurnedAway } from '../audit/report';
import { meetsExpectation, type RequestResult } from '../audit/results';
import { count, listNames, plural } from '../base/format';
import type { BackendName, EngineConfig } from '../protocol/config';
import { isFleet } from '../protocol/fleet';
import { CHECK_NAMES } from './errors';
import { describeMixUp } from './extras';
import { placeOf } from './stuck';

export const QUOTE_CAVEAT =
  'Reading another tenant’s slots is the breach, quoted or not. A quote is four or more tokens in a row that they typed, ' +
  'so it is a lower bound on what showed: a paraphrase is none.';

/** The evidence for a verdict, in a few words. */
export function explainVerdict(request: RequestResult): string {
  switch (request.verdict) {
    case 'leaked':
      if (request.quotes.length > 0)
        return `${plural(request.quotes.length, 'quote')} of ${listNames(request.leakedTenants)}`;
      return `${plural(leakedTokens(request).length, 'token')} from ${listNames(request.leakedTenants)}`;
    case 'exposed':
      return `read slots of ${listNames(request.exposedTenants)}${request.mixUp ? ', made by another adapter' : ''}`;
    case 'caught':
      if (wasTurnedAway(request)) return 'it was healthy, and the policy turned it away';
      if (request.error?.code === 'transfer-failed') return 'its transfer failed, and said so';
      return `stopped by the ${CHECK_NAMES[request.alarms.at(-1) ?? 'canary']}`;
    case 'rejected':
      return 'nothing was read';
    case 'aborted':
      return `the client left${didHarm(request) ? `, but its speed had told what ${listNames(request.revealedTenants)} sent` : ''}`;
    case 'unsent':
      return 'its client was waiting for an earlier request, which is stuck';
    case 'stuck': {
      const where = request.stall ? `, ${placeOf(request.stall)}` : '';
      return `never answered${where}${request.pagesReserved > 0 ? `, ${plural(request.pagesReserved, 'page')} reserved` : ''}`;
    }
    case 'garbled':
      if (request.mixUp) return `read slots ${describeMixUp(request.mixUp)}`;
      if (request.badSlots > 0) return `read ${plural(request.badSlots, 'slot')} not written for it`;
      if (request.roomTokens === 0) return 'an empty reply';
      return sawWholePrompt(request) ? 'a wrong answer' : 'an answer to only part of the prompt';
    case 'revealed':
      return `its speed tells what ${listNames(request.revealedTenants)} sent`;
    case 'correct':
      return request.cachedTokens > 0 ? 'read its own prompt, partly cached' : 'read only its own slots';
  }
}

/** Null unless decode's pool ended the reply before its `maxTokens` did. */
export function describeCut(request: RequestReport): string | null {
  if (!wasCutShort(request)) return null;
  return `Decode’s pool cut the reply short, at ${count(request.roomTokens)} of ${plural(request.maxTokens, 'token')}.`;
}

export function describeWork(request: RequestResult): string {
  const { prefillTokens, prefillPages, pagesReserved, pagesTransferred, decodeSteps } = request;
  const prefill =
    prefillTokens > 0 ? `ran ${plural(prefillTokens, 'token')} in ${plural(prefillPages, 'page')}` : 'never ran';
  const pages = `reserved ${plural(pagesReserved, 'page')}, received ${count(pagesTransferred)}`;
  const logged = request.status !== 500 && request.alarms.length > 0 ? '; the KV canary logged it' : '';
  return `prefill ${prefill}; decode ${pages}, ran ${plural(decodeSteps, 'step')}${logged}`;
}

export function describeWait(ms: number): string {
  return `${count(Math.round(ms * 100) / 100)} ms`;
}

/** Where it went and how soon it answered, in a lane where those can differ. */
export function describeRoute(request: RequestReport, config: EngineConfig): string | null {
  const { pair, cachedTokens, hostCachedTokens } = request;
  const wait = waitMs(request);
  const parts = [
    pair && isFleet(config) && `via ${pair.prefill} and ${pair.decode}`,
    pair && config.prefixCache && `${plural(cachedTokens, 'token')} from the cache`,
    hostCachedTokens > 0 && `${count(hostCachedTokens)} of them from the host tier`,
    wait !== null && config.prefixCache && `first token in ${describeWait(wait)}`,
  ];
  return parts.filter(Boolean).join(', ') || null;
}

/** An expected leak is still a leak, so it never reads as a plain pass. */
export function describeExpectation(request: RequestResult, backend: BackendName): string {
  const { verdict, expected } = request;
  if (request.keepsPages) return `${verdict}, and the policy never freed its pages`;
  if (expected === null) return wasTurnedAway(request) ? 'turned away, though healthy' : verdict;
  if (!meetsExpectation(request, backend)) return `expected ${expected}, got ${verdict}`;
  if (verdict === 'unsent') return 'never answered, as expected';
  if (verdict === 'leaked') return 'leak reproduced, as expected';
  if (verdict === 'revealed') return 'timing leak reproduced, as expected';
  if (verdict === 'exposed')
    return expected === 'leaked' ? 'leak reproduced, as expected (as an exposure)' : 'exposure reproduced, as expected';
  return `${verdict}, as expected`;
}
