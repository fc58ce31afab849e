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

/** Takes the widest column that tells requests apart. A wider one, with one value, means one customer's export. */
export function settleTenants(requests: readonly TracedRequest[], files: readonly FileSummary[], choices: Choices) {
  const keys = [...new Set(requests.map(({ tenant }) => tenant))];
  const claims = new Map(keys.map((key) => [key, JSON.parse(key) as Claim[]]));
  const named = [...claims.values()].filter(({ length }) => length > 0);
  const differs = (depth: number): boolean => new Set(named.map((each) => loosely(each[depth]?.[1]))).size > 1;
  const depth = range(max(named, ({ length }) => length) ?? 0).find(differs) ?? 0;
  const { seed = 1, tenants = INVENTED_TENANTS } = choices;
  const random = seededRandom(seed, 0);
  const names = new Map<string, string>();
  for (const request of requests) {
    const own = claims.get(request.tenant) ?? [];
    const [column, name] = own[depth] ?? own.at(-1) ?? [];
    if (column !== undefined) noteColumn(files[request.file] as FileSummary, 'tenant', column);
    const given = named.length > 0 ? (name ?? NO_TENANT) : `invented-${random(tenants) + 1}`;
    request.tenant = remembered(names, given, () => withoutSecret(given, column));
  }
  return { tenants: names.size, tenantsInvented: named.length === 0, isOneCustomer: named.length > 0 && !differs(0) };
}
