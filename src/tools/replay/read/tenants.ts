// Whose each request is. Which column says so is known only once every file is read.
import { max, range } from 'd3';
import { remembered } from '../../../base/collections';
import { seededRandom } from '../../../base/random';
import { type Choices, INVENTED_TENANTS } from './choices';
import type { TracedRequest } from './file';
import { loosely } from './names';
import type { Claim } from './row';
import { withoutSecret } from './secrets';
import { type FileSummary, noteColumn } from './summary';

export const NO_TENANT = '(no tenant)';

/** The place of the widest column that tells requests apart. Any but 0 means that they are all one customer's. */
export function firstToDiffer(claims: readonly Claim[][]): number | undefined {
  const differs = (depth: number): boolean => new Set(claims.map((each) => loosely(each[depth]?.[1]))).size > 1;
  return range(max(claims, ({ length }) => length) ?? 0).find(differs);
}

export function settleTenants(requests: readonly TracedRequest[], files: readonly FileSummary[], choices: Choices) {
  const claims = new Map<string, Claim[]>();
  for (const { tenant } of requests) remembered(claims, tenant, () => JSON.parse(tenant));
  const named = [...claims.values()].filter(({ length }) => length > 0);
  const depth = firstToDiffer(named);
  const { seed = 1, tenants = INVENTED_TENANTS } = choices;
  const random = seededRandom(seed, 0);
  const names = new Map<string, string>();
  for (const request of requests) {
    const own = claims.get(request.tenant) ?? [];
    const [column, name] = own[depth ?? 0] ?? own.at(-1) ?? [];
    if (column !== undefined) noteColumn(files[request.file] as FileSummary, 'tenant', column);
    const given = named.length > 0 ? (name ?? NO_TENANT) : `invented-${random(tenants) + 1}`;
    request.tenant = remembered(names, given, () => withoutSecret(given, column));
  }
  return { tenants: names.size, tenantsInvented: named.length === 0, isOneCustomer: named.length > 0 && depth !== 0 };
}
