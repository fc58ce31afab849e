// What a user can say about a trace, and how the reader asks when only the user can know.
import { InputError, inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import type { TimeUnit } from '../../../scenario/limits';

export const FIELDS = ['time', 'prompt', 'output', 'tenant', 'id', 'worker'] as const;
export type Field = (typeof FIELDS)[number];

export const CACHED_CHOICES = ['included', 'apart'] as const;
export const DECIMAL_MARKS = ['point', 'comma'] as const;
export const DATE_ORDERS = ['day-first', 'month-first'] as const;
export const RATES = { least: 0.001, most: 1_000_000 };
export const INVENTED_TENANTS = 20;

export interface Choices {
  /** A column, a dotted path, or a sum. An empty one leaves the field unread. */
  columns?: Partial<Record<Field, string>>;
  timeUnit?: TimeUnit;
  /** Requests a second, in place of the trace's own times. */
  rate?: number;
  cached?: (typeof CACHED_CHOICES)[number];
  decimal?: (typeof DECIMAL_MARKS)[number];
  dates?: (typeof DATE_ORDERS)[number];
  encoding?: string;
  /** How many tenants to invent where the trace names none. */
  tenants?: number;
  seed?: number;
}

export type Topic = Field | 'timeUnit' | 'cached' | 'decimal' | 'dates';

const FLAGS: Partial<Record<Topic, string>> = {
  time: '--column time=PATH, or --rate N for N requests a second',
  timeUnit: '--time-unit s, ms, us or ns',
  cached: '--cached included, or --cached apart to add them',
  decimal: '--decimal point or --decimal comma',
  dates: '--dates day-first or --dates month-first',
};

/** Its message names the flags that answer it. The page shows the reason alone, and points at its own controls. */
export class Question extends InputError {
  constructor(
    readonly topics: readonly Topic[],
    readonly reason: string,
  ) {
    const flags = topics.map((topic) => FLAGS[topic] ?? `--column ${topic}=PATH`);
    super([{ field: '', message: `${reason} Give ${flags.join('; and ')}.` }]);
  }

  override under(file: string): Question {
    return new Question(this.topics, `${file}: ${this.reason}`);
  }
}

export function atLine(line: number, message: string): string {
  return `Line ${count(line)}: ${message}`;
}

export function badLine(line: number, message: string): InputError {
  return inputError(atLine(line, message));
}

export function parseRate(text: string): number | undefined {
  const rate = /^\d*\.?\d+$/.test(text.trim()) ? Number(text) : Number.NaN;
  return rate >= RATES.least && rate <= RATES.most ? rate : undefined;
}
