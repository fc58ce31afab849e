// What each worker has done with the followed request so far, in a few words.
import { badReads } from '../../../audit/reads';
import { count, plural } from '../../../base/format';
import { hasEnded, type Picture } from '../playback/picture';

export type Status = [text: string, tone: '' | 'bad' | 'good'];

export function prefillStatus({ progress, config }: Picture): Status {
  const { prefilledTokens, cachedPages, refused, retired, closed, answered, hostCopy } = progress;
  const ran = plural(prefilledTokens, 'token');
  if (cachedPages > 0) return [`reuses ${count(cachedPages * config.pageTokens)}, runs ${ran}`, ''];
  if (!answered && hostCopy?.state === 'posted' && prefilledTokens === 0) return [`waits for the ${hostCopy.leg}`, ''];
  if (prefilledTokens === 0) return [closed.prefill || answered ? 'never runs' : 'reads the prompt', ''];
  if (retired) return [`${ran}, retired`, 'good'];
  return [`runs ${ran}`, refused.prefill ? 'bad' : ''];
}

export function decodeStatus(picture: Picture): Status {
  const { progress, request, ledger, pair } = picture;
  if (request.stall && hasEnded(picture, request.request)) return ['waits for ever', 'bad'];
  // What it will read later must not show yet.
  const misreads = (): boolean =>
    (progress.closed.decode
      ? request.badSlots
      : badReads(ledger, pair.decode, request.request, progress.readSlots).slots) > 0;
  if (progress.refused.decode) return ['rejects it', 'good'];
  if (progress.alarm) return request.status === 500 ? ['a check stops it', 'good'] : ['logs, and reads on', 'bad'];
  if (progress.readSlots > 0) return [`reads ${plural(progress.readSlots, 'slot')}`, misreads() ? 'bad' : ''];
  if (progress.closed.decode) return [request.status === 200 ? 'ends at once' : 'reads nothing', ''];
  return ['writes the reply', ''];
}
