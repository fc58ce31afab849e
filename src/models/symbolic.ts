import type { SymbolicStore } from '../kv/host/store';
import { ROW_WORDS } from '../kv/layout';
import { CANARY_HASH_WORD, canaryRows } from '../kv/marks';
import type { PoolId } from '../protocol/workers';
import type { Model, Prediction, Sequence } from './model';

const NAMES = 'names';
/** Stands for every token of a reply. It is in no vocabulary. */
const UNKNOWN_TOKEN = -1;
const UNKNOWN: Prediction = { token: UNKNOWN_TOKEN, position: 0, cursor: 0 };

/**
 * A model that computes nothing. In place of keys and values a slot holds a name for the prefix that it stands for,
 * so that equal prompts fill equal pages. Only a checksum reads those, so without one they need not be kept.
 */
export function withoutTokens({ name, trained, slotBytes, tokenizer }: Model, keepsNames: boolean): Model {
  return {
    name,
    trained,
    slotBytes,
    tokenizer,
    isHealthyReply: (_prompt, reply) => reply.length === 0,
    planes: keepsNames ? [{ name: NAMES, slotRows: 1 }] : [],
    async forward(store, pool, { sequences, output }) {
      if (keepsNames) for (const sequence of sequences) writeNames(store as SymbolicStore, pool, sequence);
      return output === 'none' ? [] : sequences.map(() => UNKNOWN);
    },
  };
}

function writeNames(store: SymbolicStore, pool: PoolId, { table, position, tokens }: Sequence): void {
  const { pageTokens } = store.layout;
  const plane = store.plane(pool, NAMES);
  const before = position > 0 ? plane.wordAt(table.slotAt(position - 1, pageTokens) * ROW_WORDS + CANARY_HASH_WORD) : 0;
  store.writeRows(pool, NAMES, { table, first: position, rows: canaryRows(before, position, tokens) });
}
