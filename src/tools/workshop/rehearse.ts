// Sets a challenge up once, so that a mistake in its file shows when it is loaded and not in class.
import { inputError, underField } from '../../base/errors';
import { quote } from '../../base/format';
import { suggest } from '../../scenario/fields';
import { planScenario } from '../../scenario/plan';
import type { Plan } from '../../scenario/types';
import { startingEntries, valuesOf } from './entries';
import { goesBy } from './request-check';
import type { Challenge, ChallengeCheck } from './schema';
import { fill, type Values } from './template';

export function rehearse(challenge: Challenge, variables: Values): void {
  const entries = startingEntries(challenge, variables);
  const values = underField('at its start', () => valuesOf(challenge, variables, entries));
  fill([challenge.goal, challenge.hints, challenge.debrief, challenge.inputs], variables);
  fill(challenge.checks, { ...values, verdict: '', status: '' });
  const plans = challenge.runs.map((run, index) => underField(`runs[${index}]`, () => planScenario(fill(run, values))));
  for (const [index, check] of challenge.checks.entries()) {
    const problem = problemWith(check, challenge, plans, values);
    if (problem) throw inputError(problem, `checks[${index}]`);
  }
}

function problemWith(check: ChallengeCheck, challenge: Challenge, plans: Plan[], values: Values): string | undefined {
  if (check.kind !== 'request') {
    const wanted = check.kind === 'best-defences' ? ['defences'] : ['requests', 'tenants'];
    return challenge.inputs.some(({ id, kind }) => id === check.input && wanted.includes(kind))
      ? undefined
      : `needs an input of kind ${wanted.join(' or ')}.`;
  }
  const plan = plans[check.run];
  if (!plan?.scenario.lanes[check.lane]) return 'names a run or a lane that is not there.';
  if (typeof fill(check.cachedTokens ?? 0, values) !== 'number') return 'its cachedTokens must come to a number.';
  const sent = plan.requests.map(({ id }) => id);
  const { request } = check;
  return sent.some((id) => goesBy(id, request)) ||
    repeatedIn(challenge.runs[check.run]).some((id) => goesBy(request, id))
    ? undefined
    : `names no request of its run: ${quote(request)}. ${suggest(request, sent)}`;
}

/** The requests whose copies a learner's input counts. At the start there may be none. */
function repeatedIn(run: unknown): string[] {
  const { requests } = run as { requests?: unknown };
  return Array.isArray(requests)
    ? requests.filter((request) => typeof request?.repeat === 'string').map(({ id }) => String(id))
    : [];
}
