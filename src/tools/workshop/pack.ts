import standard from '../../../public/workshop/standard.json';
import { inputError, underField } from '../../base/errors';
import { quote } from '../../base/format';
import { randomCode, seededRandom } from '../../base/random';
import { checkAgainst, checkVersion } from '../../scenario/fields';
import { planScenario } from '../../scenario/plan';
import { seedOf } from './class-code';
import { scenariosOf, startingEntries, valuesOf, type Workshop } from './entries';
import {
  type Challenge,
  type ChallengeCheck,
  type Pack,
  type Progress,
  packSchema,
  progressSchema,
  WORKSHOP_VERSION,
} from './schema';
import { fill, type Values } from './template';

const CODE_CHARACTERS = 6;

/** Checks a challenge file, or takes the standard one for null, and draws a class's flags and sizes. */
export function openWorkshop(file: unknown, classCode: string): Workshop {
  checkVersion(file, WORKSHOP_VERSION);
  if (hasField(file, 'attempts')) throw inputError('This is a progress file. Open it with Import progress.');
  const pack = checkAgainst(packSchema, file ?? standard);
  const variables = drawVariables(pack, classCode);
  for (const [index, challenge] of pack.challenges.entries()) {
    const field = `challenges[${index}]`;
    if (pack.challenges.findIndex(({ id }) => id === challenge.id) < index)
      throw inputError(`${quote(challenge.id)} is used twice. Rename one.`, `${field}.id`);
    underField(field, () => rehearse(challenge, variables));
  }
  return { pack, variables };
}

export function readProgress(file: unknown): Progress {
  checkVersion(file, WORKSHOP_VERSION);
  if (hasField(file, 'challenges')) throw inputError('This is a challenge file. Open it with Load challenges.');
  const progress = checkAgainst(progressSchema, file);
  underField('pack', () => openWorkshop(progress.pack, progress.classCode));
  return progress;
}

function hasField(file: unknown, field: string): boolean {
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

/** Sets a challenge up once, so that a mistake in the file shows when it is loaded and not in class. */
function rehearse(challenge: Challenge, variables: Values): void {
  const values = valuesOf(challenge, variables, startingEntries(challenge, variables));
  fill([challenge.goal, challenge.hints, challenge.debrief, challenge.inputs], variables);
  fill(challenge.checks, { ...values, verdict: '', status: '' });
  const plans = scenariosOf(challenge, values).map((scenario, index) =>
    underField(`runs[${index}]`, () => planScenario(scenario)),
  );
  const problemWith = (check: ChallengeCheck): string | undefined => {
    if (check.kind === 'request') {
      if (!plans[check.run]?.scenario.lanes[check.lane]) return 'names a run or a lane that is not there.';
      const mentioned = JSON.stringify([challenge.runs[check.run], plans[check.run]?.requests.map(({ id }) => id)]);
      return mentioned.includes(JSON.stringify(check.request))
        ? undefined
        : `names no request of its run: ${quote(check.request)}.`;
    }
    const wanted = check.kind === 'best-defences' ? ['defences'] : ['requests', 'tenants'];
    return challenge.inputs.some(({ id, kind }) => id === check.input && wanted.includes(kind))
      ? undefined
      : `needs an input of kind ${wanted.join(' or ')}.`;
  };
  for (const [index, check] of challenge.checks.entries()) {
    const problem = problemWith(check);
    if (problem) throw inputError(problem, `checks[${index}]`);
  }
}
