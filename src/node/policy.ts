// Gives the policy of a flag or an option to a scenario's lanes.

import { inputError } from '../base/errors';
import { count } from '../base/format';
import { decodeText } from '../base/text';
import { isHarm } from '../protocol/verdicts';
import type { PolicySource } from '../run/policy/open';
import { suggest } from '../scenario/fields';
import { LIMITS } from '../scenario/limits';
import type { Lane, Scenario } from '../scenario/types';
import type { PolicyOptions } from './contract';
import { readInput, withFileName } from './files';

export interface GivenPolicy extends PolicyOptions {
  /** Where `policy` was read from. */
  policyFile?: string;
}

/** The command's `--policy` names a file, where the API's option is the source itself. */
export async function readingPolicy<Options extends PolicyOptions>(options: Options): Promise<Options & GivenPolicy> {
  const { policy: policyFile } = options;
  if (policyFile === undefined) return options;
  const policy = await withFileName(policyFile, async () => decodeText(await readInput(policyFile)));
  return { ...options, policy, policyFile };
}

export function laneNamed({ lanes }: Scenario, name = lanes[0]?.name ?? ''): Lane {
  const lane = lanes.find((candidate) => candidate.name === name);
  if (lane) return lane;
  const names = lanes.map((candidate) => candidate.name);
  throw inputError(`names no lane. ${suggest(name, names)}`, '--lane');
}

export function withPolicy(
  scenario: Scenario,
  { policy: source, policyFile: field = 'options.policy', lane: name }: GivenPolicy,
): { scenario: Scenario; givenPolicy?: PolicySource } {
  if (source === undefined) {
    if (name === undefined) return { scenario };
    throw inputError('names the lane that gets the policy, and no policy was given.', '--lane');
  }
  if (source.trim() === '') throw inputError('The policy is empty.', field);
  if (source.length > LIMITS.policyLength)
    throw inputError(
      `The policy has ${count(source.length)} characters. Use ${count(LIMITS.policyLength)} or fewer.`,
      field,
    );
  const only = name === undefined ? undefined : laneNamed(scenario, name);
  // Harm that the scenario expects of another engine must not excuse this one.
  const given = (lane: Lane): Lane => ({
    ...lane,
    policy: source,
    expect: Object.fromEntries(Object.entries(lane.expect).filter(([, verdict]) => !isHarm(verdict))),
  });
  const lanes = scenario.lanes.map((lane) => ((only ?? lane) === lane ? given(lane) : lane));
  return { scenario: { ...scenario, lanes }, givenPolicy: { source, field } };
}
