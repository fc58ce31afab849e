import { inputError, underField } from '../../base/errors';
import { quote } from '../../base/format';
import { randomCode, seededRandom } from '../../base/random';
import { checkVersion } from '../../scenario/fields';
import { parseJson } from '../../scenario/json';
import { plainForm, seedOf } from './class-code';
import type { Workshop } from './entries';
import { rehearse } from './rehearse';
import { readChallengeSet } from './revisions';
import { type Pack, WORKSHOP_VERSION } from './schema';
import { fill, type Values } from './template';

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
  return { ...set, classCode: plainForm(classCode), variables };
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
