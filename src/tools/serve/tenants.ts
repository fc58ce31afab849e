// Whose request it is. The audit tells a leak from a garbled reply by this alone.

import { createHash } from 'node:crypto';

export interface Caller {
  tenant: string;
  /** The scenario's tenants that it may stand for, the likelier first. */
  names: string[];
}

/** A client may be set up with a real key or a real person's address, so all but a plain name is kept only as a hash. */
export function tenantOf(given: string, kind = 'key'): string {
  if (/^(?!sk-)[A-Za-z][a-z_.-]{0,19}\d{0,3}$/.test(given)) return given;
  return `${kind}#${createHash('sha256').update(given).digest('hex').slice(0, 12)}`;
}

/**
 * A gateway has one key, and names its customer in `user`. Two gateways' customers differ even if their names do not.
 * Nothing says that two nameless requests are one tenant's, and to assume so would hide a leak between them.
 */
export function callerOf(authorization: string | undefined, user: string | undefined, number: number): Caller {
  const key = authorization?.match(/^Bearer +(\S.*)$/i)?.[1];
  const given = [user, key].filter((name): name is string => Boolean(name));
  const parts = [user && tenantOf(user, 'user'), key && tenantOf(key)].filter(Boolean);
  return { tenant: parts.join('@') || `anonymous#${number}`, names: given.map((name) => tenantOf(name)) };
}
