// Which column of a traffic trace is which, whatever its case and punctuation.
import type { TimeUnit } from '../../scenario/limits';

export type Column = 'time' | 'prompt' | 'output' | 'tenant' | 'id';

/** In order of preference. The first three of the sizes are Mooncake's, Azure's and Vidur's. */
const COLUMN_NAMES: Record<Column, readonly string[]> = {
  time: ['timestamp', 'arrived_at', 'time', 'arrival_time', 'arrival', 'created_at', 'datetime', 'ts', 'at'],
  prompt: ['input_length', 'ContextTokens', 'num_prefill_tokens', 'prompt_tokens', 'input_tokens', 'request_tokens'],
  output: [
    'output_length',
    'GeneratedTokens',
    'num_decode_tokens',
    'completion_tokens',
    'output_tokens',
    'response_tokens',
  ],
  tenant: [
    'tenant',
    'tenant_id',
    'tenant_name',
    'customer',
    'customer_id',
    'customer_name',
    'account',
    'account_id',
    'org',
    'org_id',
    'organization',
    'user',
    'user_id',
  ],
  id: ['request_id', 'id', 'rid'],
};

const UNIT_SUFFIXES: Record<string, TimeUnit> = { s: 's', sec: 's', seconds: 's', ms: 'ms', us: 'us', ns: 'ns' };

export interface Layout {
  /** Where each column is in the header. */
  at: Partial<Record<Column, number>>;
  /** The unit of a time that is a plain number, if the header implies one. */
  unit?: TimeUnit;
  tenantColumn?: string;
}

const bare = (name: string): string => name.toLowerCase().replace(/[^a-z]/g, '');

export function layoutOf(header: readonly string[]): Layout {
  const names = header.map(bare);
  const find = (column: Column, suffix = ''): number | undefined =>
    COLUMN_NAMES[column].map((name) => names.indexOf(bare(name) + suffix)).find((index) => index >= 0);
  const suffix = ['', 'utc', ...Object.keys(UNIT_SUFFIXES)].find((each) => find('time', each) !== undefined) ?? '';
  const at = {
    time: find('time', suffix),
    prompt: find('prompt'),
    output: find('output'),
    tenant: find('tenant'),
    id: find('id'),
  };
  const implied =
    names[at.time ?? -1] === 'arrivedat' ? 's' : names[at.prompt ?? -1] === 'inputlength' ? 'ms' : undefined;
  const tenantColumn = COLUMN_NAMES.tenant.find((name) => bare(name) === names[at.tenant ?? -1]);
  return { at, unit: UNIT_SUFFIXES[suffix] ?? implied, tenantColumn };
}

export function missingColumns({ at }: Layout): Column[] {
  return (['time', 'prompt', 'output'] as const).filter((column) => at[column] === undefined);
}

export function describeMissing(missing: readonly Column[]): string {
  const kinds: Partial<Record<Column, string>> = {
    time: 'arrival time',
    prompt: 'prompt length',
    output: 'output length',
  };
  return missing.map((column) => `${kinds[column]} (${COLUMN_NAMES[column].slice(0, 4).join(', ')})`).join('; ');
}
