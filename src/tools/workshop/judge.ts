// A challenge is judged by running the learner's settings, never by comparing them with an answer.

import type { RequestResult, RunResult } from '../../audit/results';
import { InputError } from '../../base/errors';
import { required } from '../../base/required';
import { cpuBackend } from '../../kv/host/store';
import { isVerdict } from '../../protocol/verdicts';
import { runScenario } from '../../run/scenario';
import { planScenario } from '../../scenario/plan';
import { shortfallOf } from './best-defences';
import { defencesOf, listOf, scenariosOf, valuesOf } from './entries';
import type { Challenge, ChallengeCheck, Entries, Input } from './schema';
import { fill, fillText, type Values } from './template';

interface Judgement {
  /** Why the attempt was refused, or null if it passes. */
  refusal: string | null;
  /** The stranger's text that came back in the first run, if any did. */
  leaked: string | null;
  /** The index of the run that the refusal is about. */
  run?: number;
}

export async function judge(challenge: Challenge, variables: Values, entries: Entries): Promise<Judgement> {
  try {
    const values = valuesOf(challenge, variables, entries);
    const runs = await runAll(challenge, values);
    const leaked = runs[0]?.lanes[0]?.requests.map(strangersText).find(Boolean) ?? null;
    for (const check of challenge.checks) {
      const refusal = await refusalBy(check, challenge, values, runs);
      if (refusal !== null) return { refusal, leaked, run: check.kind === 'request' ? check.run : 0 };
    }
    return { refusal: null, leaked };
  } catch (error) {
    if (error instanceof InputError) return { refusal: error.message, leaked: null };
    throw error;
  }
}

export async function runAll(challenge: Challenge, values: Values): Promise<RunResult[]> {
  const runs: RunResult[] = [];
  for (const scenario of scenariosOf(challenge, values))
    runs.push(await runScenario(planScenario(scenario), cpuBackend));
  return runs;
}

/** By the audit: the requests that read another tenant's slots, or the tenants whose slots they read. */
export function exposedIn(run: RunResult | undefined, kind: Input['kind']): string[] {
  const readers = required(run?.lanes[0], 'first lane').requests.filter((request) => request.exposedTenants.length > 0);
  return [...new Set(readers.flatMap((request) => (kind === 'requests' ? [request.id] : request.exposedTenants)))];
}

async function refusalBy(
  check: ChallengeCheck,
  challenge: Challenge,
  values: Values,
  runs: RunResult[],
): Promise<string | null> {
  if (check.kind === 'request') return refusalOfRequest(check, values, runs);
  const input = required(
    challenge.inputs.find(({ id }) => id === check.input),
    'input',
  );
  const chosen = listOf(values[input.id]);
  if (check.kind === 'best-defences')
    return shortfallOf(defencesOf(chosen), defencesOf('among' in input && input.among));
  const exposed = exposedIn(runs[0], input.kind);
  if (chosen.some((name) => !exposed.includes(name))) return fillText(check.tooMany, values);
  return exposed.some((name) => !chosen.includes(name)) ? fillText(check.tooFew, values) : null;
}

type RequestCheck = ChallengeCheck & { kind: 'request' };

function strangersText({ pieces, tokens }: RequestResult): string {
  return pieces.filter((_, index) => tokens[index]?.foreign).join('');
}

/** A repeated request goes by one name in all its copies. */
export function goesBy(id: string, name: string): boolean {
  return id === name || id.replace(/-\d+$/, '') === name;
}

function refusalOfRequest(check: RequestCheck, values: Values, runs: RunResult[]): string | null {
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
    (check.verdict?.some((wanted) => isVerdict(request.verdict, wanted)) ?? true) &&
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
