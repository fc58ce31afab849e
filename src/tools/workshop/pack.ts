import { InputError, inputError, underField } from '../../base/errors';
import { quote } from '../../base/format';
import { randomCode, seededRandom } from '../../base/random';
import { checkVersion, suggest } from '../../scenario/fields';
import { parseJson } from '../../scenario/json';
import { deploymentOf } from '../../scenario/lanes';
import { LIMITS } from '../../scenario/limits';
import { planScenario } from '../../scenario/plan';
import type { Plan } from '../../scenario/types';
import { MAX_REQUESTS } from '../explore/limits';
import { plainForm, seedOf } from './class-code';
import { policyInputOf, startingEntries, valuesOf, type Workshop } from './entries';
import { goesBy } from './judge';
import { readChallengeSet } from './revisions';
import { type Challenge, type ChallengeCheck, type Pack, WORKSHOP_VERSION } from './schema';
import { fill, fillText, type Values } from './template';

const CODE_CHARACTERS = 6;

/** Checks a challenge file, or takes the standard one for null, and draws a class's secrets and sizes. */
export function openWorkshop(file: unknown, classCode: string): Workshop {
  checkVersion(file, WORKSHOP_VERSION);
  if (hasField(file, 'attempts')) throw inputError('This is a progress file. Open it with Import progress.');
  const set = readChallengeSet(file);
  const { pack } = set;
  const variables = drawVariables(pack, classCode);
  for (const [index, challenge] of pack.challenges.entries()) {
    const field = `challenges[${index}]`;
    if (pack.challenges.findIndex(({ id }) => id === challenge.id) < index)
      throw inputError(`${quote(challenge.id)} is used twice. Rename one.`, `${field}.id`);
    underField(field, () => rehearse(challenge, variables));
  }
  return { ...set, pack: withHeadings(pack, variables), classCode: plainForm(classCode), variables };
}

/** Titles and labels are shown in many places, so they are filled once. Braces that name no variable stay as they are. */
function withHeadings(pack: Pack, variables: Values): Pack {
  const filled = (heading: string): string => {
    try {
      return fillText(heading, variables).slice(0, LIMITS.titleLength) || heading;
    } catch (error) {
      if (error instanceof InputError) return heading;
      throw error;
    }
  };
  const challenges = pack.challenges.map((challenge) => ({
    ...challenge,
    title: filled(challenge.title),
    inputs: challenge.inputs.map((input) => ({ ...input, label: filled(input.label) })),
    checks: challenge.checks.map((check) =>
      'title' in check && check.title ? { ...check, title: filled(check.title) } : check,
    ),
  }));
  return { ...pack, title: filled(pack.title), challenges };
}

/** A file that is being loaded. Progress will hold it one level deeper, and must still open. */
export function checkPackFile(file: unknown, classCode: string): void {
  openWorkshop(file ?? 'null', classCode);
  parseJson(JSON.stringify([file]));
}

export function hasField(file: unknown, field: string): boolean {
  return typeof file === 'object' && file !== null && field in file;
}

/** Each variable has a seed of its own, so adding one to a file changes none of the others. */
function drawVariables(pack: Pack, classCode: string): Values {
  const values: Record<string, unknown> = {};
  for (const [name, variable] of Object.entries(pack.variables)) {
    const random = seededRandom(seedOf(classCode, name), 0);
    values[name] = underField(`variables.${name}`, () => {
      if (variable.kind === 'code') return variable.prefix + randomCode(random, CODE_CHARACTERS);
      if (variable.kind === 'value') return fill(variable.is, values);
      if (variable.kind === 'shuffle') {
        const left = fill<unknown[]>(variable.of, values);
        return left.slice().flatMap(() => left.splice(random(left.length), 1));
      }
      if (variable.max < variable.min) throw inputError('max is under min.');
      return variable.min + variable.step * random(Math.floor((variable.max - variable.min) / variable.step) + 1);
    });
  }
  return values;
}

/** Sets a challenge up once, so that a mistake in its file shows when it is loaded and not in class. */
function rehearse(challenge: Challenge, variables: Values): void {
  const entries = startingEntries(challenge, variables);
  const values = underField('at its start', () => valuesOf(challenge, variables, entries));
  if (policyInputOf(challenge) && challenge.inputs.length > 1)
    throw inputError('A policy must be its challenge’s only input.', 'inputs');
  // JavaScript has braces of its own.
  const inputs = challenge.inputs.filter(({ kind }) => kind !== 'policy');
  fill([challenge.goal, challenge.hints, challenge.debrief, inputs], variables);
  fill(challenge.checks, { ...values, verdict: '', status: '' });
  const plans = challenge.runs.map((run, index) => underField(`runs[${index}]`, () => planScenario(fill(run, values))));
  for (const [index, check] of challenge.checks.entries()) {
    const problem = problemWith(check, challenge, plans, values);
    if (problem) throw inputError(problem, `checks[${index}]`);
  }
}

function problemWith(check: ChallengeCheck, challenge: Challenge, plans: Plan[], values: Values): string | undefined {
  if ('input' in check) {
    const wanted = check.kind === 'best-defences' ? ['defences'] : ['requests', 'tenants'];
    return challenge.inputs.some(({ id, kind }) => id === check.input && wanted.includes(kind))
      ? undefined
      : `needs an input of kind ${wanted.join(' or ')}.`;
  }
  const plan = plans[check.run];
  const lane = plan?.scenario.lanes[check.lane];
  if (!plan || !lane) return 'names a run or a lane that is not there.';
  if (check.kind === 'explore') {
    const { requests, scenario } = plan;
    return scenario.traffic || requests.length > MAX_REQUESTS
      ? `searches up to ${MAX_REQUESTS} listed requests.`
      : undefined;
  }
  if (check.kind === 'collisions')
    return deploymentOf(plan.scenario, lane).prefixCache && !plan.scenario.traffic
      ? undefined
      : 'needs a run with prefixCache, and with listed requests only.';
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
