import type { RequestResult, RunResult } from '../../audit/results';
import type { ChallengeCheck } from './schema';
import { fill, fillText, type Values } from './template';

type RequestCheck = ChallengeCheck & { kind: 'request' };

export function strangersText({ pieces, tokens }: RequestResult): string {
  return pieces.filter((_, index) => tokens[index]?.foreign).join('');
}

/** A repeated request goes by one name in all its copies. */
export function goesBy(id: string, name: string): boolean {
  return id === name || id.replace(/-\d+$/, '') === name;
}

export function refusalOfRequest(check: RequestCheck, values: Values, runs: RunResult[]): string | null {
  const requests = runs[check.run]?.lanes[check.lane]?.requests.filter(({ id }) => goesBy(id, check.request)) ?? [];
  const failures = requests.filter((request) => !passes(request, check, values));
  if (failures.length < (check.copies === 'any' ? requests.length : Math.min(1, requests.length))) return null;
  const [failed] = failures;
  return fillText((failed && endedMidLeak(failed) && check.ifCutShort) || check.otherwise, {
    ...values,
    verdict: failed?.verdict ?? 'never sent',
    status: failed?.status ?? 'no',
  });
}

function passes(request: RequestResult, check: RequestCheck, values: Values): boolean {
  const noticed = request.alarms.length > 0;
  return (
    (check.verdict?.includes(request.verdict) ?? true) &&
    (check.status ?? request.status) === request.status &&
    (check.noticed ?? noticed) === noticed &&
    request.cachedTokens >= fill<number>(check.cachedTokens ?? 0, values) &&
    strangersText(request).includes(fillText(check.leaks ?? '', values).trim())
  );
}

/** The reply used up its tokens while it was still quoting a stranger. */
function endedMidLeak({ stopped, tokens, replyTokens }: RequestResult): boolean {
  return !stopped && (tokens[replyTokens - 1]?.foreign ?? false);
}
