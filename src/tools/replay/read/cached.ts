// Prefill's limit is on the whole prompt. Some exports count its cached tokens in the input column, and some apart.
import { least } from 'd3';
import { quote } from '../../../base/format';
import { type Choices, Question } from './choices';
import type { Column } from './columns';
import { bare } from './names';
import type { FileSummary } from './summary';

const KINDS = [
  /cache(d|read|hit).*(tokens?(count)?|input|prompt)$|(tokens|input).*cache(d|read)$|cacheread$|cachetokens$|^cached$/,
  /cache(write|creat)/,
];
const NOT_A_COUNT = /(un|non)cached|cost|price|rate|usd|time|control|audio|image/;
const LIFETIME = /\d+[mh]/;

/** The tokens read from a cache, and those written to it. A nested column only breaks down an outer one. */
export function cachedColumns(names: readonly string[]): Column[] {
  const columns = names.map((name, index) => ({ name, index })).filter(({ name }) => !NOT_A_COUNT.test(bare(name)));
  return KINDS.flatMap((kind) => {
    const matches = columns.filter(({ name }) => kind.test(bare(name)));
    const whole = matches.filter(({ name }) => !LIFETIME.test(name));
    return least(whole, ({ name }) => name.split('.').length) ?? matches;
  });
}

interface CachedRow {
  request: { promptTokens: number };
  cachedTokens: number;
  /** What the row's total leaves once its prompt and output are taken away. */
  restTokens: number | undefined;
}

/** The rows with cached tokens, of those that share these columns. */
export interface CachedRows {
  prompt: string;
  cached: string[];
  rows: CachedRow[];
}

/** Adds cached tokens to the prompts that leave them out, and says what it did. */
export function settleCached(group: CachedRows, choices: Choices, { notes, doubts }: FileSummary): void {
  const { prompt, rows } = group;
  const cached = group.cached.join(' and ');
  if (choices.columns?.prompt !== undefined && !choices.cached) {
    const alone = `The prompt is from ${prompt} alone`;
    if (provesApart(rows)) doubts.push(`${alone}, which leaves out ${cached}, so prompts were longer than replayed.`);
    else notes.push(`${alone}, as chosen: ${cached} was not added.`);
    return;
  }
  const [counted, why] = choices.cached ? [choices.cached, 'as chosen'] : infer(group);
  if (counted === 'included') return void notes.push(`${prompt} is taken to include ${cached}, ${why}.`);
  // A gateway may log each provider's own counts. Where totals differ in kind, each speaks for its row.
  const byTotals = !choices.cached && rows.some(isInTotal);
  for (const row of rows)
    if (!byTotals || row.restTokens !== 0 || exceedsPrompt(row)) row.request.promptTokens += row.cachedTokens;
  notes.push(`${prompt} leaves out cached tokens, ${why}, so ${cached} were added.`);
}

const isInTotal = ({ cachedTokens, restTokens }: CachedRow): boolean => restTokens === cachedTokens;
const exceedsPrompt = ({ cachedTokens, request }: CachedRow): boolean => cachedTokens > request.promptTokens;
const provesApart = (rows: CachedRow[]): boolean => rows.some((row) => isInTotal(row) || exceedsPrompt(row));

function infer({ prompt, cached, rows }: CachedRows): [NonNullable<Choices['cached']>, string] {
  if (provesApart(rows)) return ['apart', 'as the counts show'];
  const [promptName, cachedNames] = [bare(prompt), cached.map(bare)];
  if (promptName.includes('genai')) return ['included', 'as OpenTelemetry defines it'];
  if (
    /inputtoken(s|count)$/.test(promptName) &&
    cachedNames.every((name) => /cache(read|creation|write)inputtoken(s|count)$/.test(name))
  )
    return ['apart', 'as in Anthropic’s and Bedrock’s usage'];
  if (rows.every(({ restTokens }) => restTokens === 0)) return ['included', 'as the totals show'];
  const isOpenAis = (name: string): boolean =>
    /tokens?details/.test(name) || (promptName.includes('prompt') && /(?<!input)(cached|cachehit)/.test(name));
  if (cachedNames.some(isOpenAis)) return ['included', 'as in OpenAI’s and SGLang’s usage'];
  throw new Question(
    ['cached'],
    `The column ${quote(prompt)} may or may not include ${cached.map(quote).join(' and ')}.`,
  );
}
