import { sum } from '../../base/collections';
import { inputError } from '../../base/errors';
import { count, megabytes } from '../../base/format';
import type { StoreLayout } from '../../kv/layout';
import { storeBytes } from '../../kv/layout';
import { MOST_POOL_TOKENS } from './passes';

/** For every pool of every lane, as a server keeps them all. */
const MOST_BYTES = 4e9;

export function checkPoolsFit(layouts: readonly StoreLayout[], slotBytes: number): void {
  const bytes = sum(layouts.map(storeBytes));
  if (bytes > MOST_BYTES) {
    throw inputError(
      `The pools are too large for memory: at ${count(slotBytes)} bytes a token they would take ${megabytes(bytes)}. ` +
        `With this model, the pools of all lanes together may hold ${count(Math.floor(MOST_BYTES / slotBytes))} tokens.`,
      'deployment',
    );
  }
  for (const { workers, pageTokens } of layouts) {
    const large = workers.find(({ poolPages }) => poolPages * pageTokens > MOST_POOL_TOKENS);
    if (!large) continue;
    throw inputError(
      `${large.id === large.role ? 'is' : `or the pool of ${large.id} is`} too large. With a trained model a pool holds up to ${count(MOST_POOL_TOKENS)} tokens.`,
      `deployment.${large.role}PoolTokens`,
    );
  }
}
