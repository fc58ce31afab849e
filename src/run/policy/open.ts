import { InputError, underField } from '../../base/errors';
import type { Decision, OwnPolicy } from '../../engine/policy';

/** A lane's `policy`, and what to call it in an error. */
export interface PolicySource {
  source: string;
  field: string;
}

const MOST_KEPT = 8;
const compiled = new Map<string, Promise<OwnPolicy>>();

/** QuickJS is loaded only for a lane that has a policy. Lanes with the same one share its answers. */
export async function openPolicy(policy: PolicySource | undefined): Promise<OwnPolicy> {
  if (!policy) return {};
  const { source, field } = policy;
  const compiling = compiled.get(source) ?? (await import('./script')).compilePolicy(source);
  compiled.delete(source);
  compiled.set(source, compiling);
  for (const old of [...compiled.keys()].slice(0, -MOST_KEPT)) compiled.delete(old);
  const decisions = await compiling.catch((error) => {
    compiled.delete(source);
    throw error instanceof InputError ? error.under(field) : error;
  });
  return around(decisions, (_name, _argument, decide) => {
    try {
      return underField(field, decide);
    } catch (error) {
      // Another run may never ask what this one failed on.
      compiled.delete(source);
      throw error;
    }
  });
}

/** The same decisions, each made through `wrap`. */
export function around(
  policy: OwnPolicy,
  wrap: (name: Decision, argument: unknown, decide: () => unknown) => unknown,
): OwnPolicy {
  return Object.fromEntries(
    Object.entries(policy).map(([name, decide]) => [
      name,
      (argument: never) => wrap(name as Decision, argument, () => decide(argument)),
    ]),
  );
}
