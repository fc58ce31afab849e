// A challenge is judged by running the learner's settings, never by comparing them with an answer.

import { waitMs } from '../../audit/report';
import type { RequestResult, RunResult } from '../../audit/results';
import { InputError, inputError } from '../../base/errors';
import { listNames } from '../../base/format';
import { required } from '../../base/required';
import { cpuBackend } from '../../kv/host/store';
import { isVerdict } from '../../protocol/verdicts';
import { openPolicy } from '../../run/policy/open';
import { type Runnable, runScenario } from '../../run/scenario';
import { planScenario } from '../../scenario/plan';
import type { SearchOptions } from '../explore/search';
import { shortfallOf } from './best-defences';
import { defencesOf, listOf, policyInputOf, scenariosOf, valuesOf } from './entries';
import type { Challenge, ChallengeCheck, Entries, Input } from './schema';
import type { SearchCheck, Searched } from './searches';
import { fill, fillText, type Values } from './template';

export interface Judgement {
  /** Why the attempt was refused, or null if it passes. */
  refusal: string | null;
  /** The stranger's text that came back in the first run, if any did. */
  leaked: string | null;
  /** The indexes of the check that refused it, and of the run that this is about. Without them, nothing could be run. */
  check?: number;
  run?: number;
  /** By check, as far as they went: what a search found. */
  searches: (Searched | undefined)[];
}

/** `onProgress` is awaited during a search, and throws to cancel. */
export async function judge(
  challenge: Challenge,
  variables: Values,
  entries: Entries,
  onProgress?: SearchOptions['onProgress'],
): Promise<Judgement> {
  try {
    const values = valuesOf(challenge, variables, entries);
    const plans = await plansOf(challenge, values);
    const runs = await runEach(plans);
    const leaked = runs[0]?.lanes[0]?.requests.map(strangersText).find(Boolean) ?? null;
    const searches: Judgement['searches'] = [];
    for (const [index, check] of challenge.checks.entries()) {
      const run = 'run' in check ? check.run : 0;
      let refusal: string | null;
      if (check.kind === 'explore' || check.kind === 'collisions') {
        const searched = await (await import('./searches')).searchFor(check, required(plans[run], 'run'), onProgress);
        [searches[index], refusal] = [searched, searched.refusal];
      } else {
        refusal = await refusalBy(check, challenge, values, runs);
      }
      if (refusal !== null) return { refusal, leaked, check: index, run, searches };
    }
    return { refusal: null, leaked, searches };
  } catch (error) {
    if (error instanceof InputError) return { refusal: error.message, leaked: null, searches: [] };
    throw error;
  }
}

async function plansOf(challenge: Challenge, values: Values): Promise<Runnable[]> {
  const input = policyInputOf(challenge);
  const givenPolicy = input && { source: String(values[input.id]), field: input.label };
  const allowed: string[] = input?.decisions ?? [];
  const other = Object.keys(await openPolicy(givenPolicy)).find((name) => !allowed.includes(name));
  if (other) throw inputError(`Here you cannot change ${other}, only ${listNames(allowed, allowed.length)}.`);
  return scenariosOf(challenge, values).map((scenario) => ({ ...planScenario(scenario), givenPolicy }));
}

async function runEach(plans: Runnable[]): Promise<RunResult[]> {
  const runs: RunResult[] = [];
  for (const plan of plans) runs.push(await runScenario(plan, cpuBackend));
  return runs;
}

export async function runAll(challenge: Challenge, values: Values): Promise<RunResult[]> {
  return runEach(await plansOf(challenge, values));
}

/** By the audit: the requests that read another tenant's slots, or the tenants whose slots they read. */
export function exposedIn(run: RunResult | undefined, kind: Input['kind']): string[] {
  const readers = required(run?.lanes[0], 'first lane').requests.filter((request) => request.exposedTenants.length > 0);
  return [...new Set(readers.flatMap((request) => (kind === 'requests' ? [request.id] : request.exposedTenants)))];
}

async function refusalBy(
  check: Exclude<ChallengeCheck, SearchCheck>,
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
    (check.withinMs === undefined || (waitMs(request) ?? Number.POSITIVE_INFINITY) <= check.withinMs) &&
    (check.noticed ?? noticed) === noticed &&
    request.cachedTokens >= fill<number>(check.cachedTokens ?? 0, values) &&
    strangersText(request).includes(fillText(check.leaks ?? '', values).trim())
  );
}

/** The reply used up its tokens while it was still quoting a stranger. */
function endedMidLeak({ stopped, tokens, replyTokens }: RequestResult): boolean {
  return !stopped && (tokens[replyTokens - 1]?.foreign ?? false);
}
