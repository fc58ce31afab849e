// From the rows of one file to its requests.
import { remembered, sum } from '../../../base/collections';
import { inputError } from '../../../base/errors';
import { count, quote } from '../../../base/format';
import { type CachedRows, cachedColumns, settleCached } from './cached';
import { atLine, badLine, type Choices, type Field, Question } from './choices';
import {
  type Column,
  type Layout,
  type LayoutOf,
  layouts,
  missingColumns,
  refuseUnknownPaths,
  type Source,
} from './columns';
import { NOBODY } from './names';
import { parseTokens } from './numbers';
import { isCount, isOtherSpan, type Row, type RowListener, refuseMisshapen, saysServed, textOf } from './row';
import { readRows } from './rows';
import { withoutSecret } from './secrets';
import { type FileSummary, type Remark, Remarks } from './summary';
import { readTimes, type TimeColumn } from './times';

const MAX_TRACE_REQUESTS = 2_000_000;
const MAX_COLUMN_NAMES = 10_000;

export interface TracedRequest {
  /** The index of its file, and its line there. */
  file: number;
  line: number;
  /** The file's own id for it, if it has a column of them. */
  id: string | null;
  tenant: string;
  /** As the file calls it, if it says. */
  worker: string | null;
  /** Milliseconds after the first request. */
  at: number;
  promptTokens: number;
  maxTokens: number;
}

/** Requests whose times are from one column, and on one clock. */
export interface TimedRequests {
  requests: TracedRequest[];
  microseconds: number[];
  isDated: boolean;
}

/** A file's place in its trace. */
interface Place {
  name: string;
  index: number;
  isAlone: boolean;
  requestsBefore: number;
}

/** What a file means is known only at its end, as any row may settle a unit or show that cached tokens are apart. */
export class FileReading implements RowListener {
  private readonly remarks = new Remarks();
  private readonly layoutOf: LayoutOf;
  private separator: string | undefined;
  private rowsOnAllPages: number | undefined;
  private readonly requests: TracedRequest[] = [];
  private readonly names = new Set<string>();
  private readonly used = new Map<Field, Set<string>>();
  private readonly cachedByLayout = new WeakMap<Layout, Column[]>();
  private readonly cached = new Map<string, CachedRows>();
  private readonly times = new Map<string, TimeColumn & { requests: TracedRequest[] }>();
  /** One copy of each tenant's and worker's name. */
  private readonly shared = new Map<string, string>();
  /** Requests with a prompt of 0 that were answered all the same. */
  private readonly served = new Set<TracedRequest>();
  private firstUntimedLine: number | undefined;

  constructor(
    private readonly place: Place,
    private readonly choices: Choices,
  ) {
    this.layoutOf = layouts({ ...choices.columns, ...(choices.rate !== undefined && { time: '' }) });
  }

  readonly onRemark = (remark: Remark, line: number): void => this.remarks.add(remark, line);

  onPage(rows: number): void {
    this.rowsOnAllPages = rows;
  }

  onRow(row: Row): boolean {
    const layout = this.layoutOf(row.names);
    const cached = remembered(this.cachedByLayout, layout, () => this.meet(layout));
    refuseMisshapen(row, layout);
    const [prompt, output] = [this.length(row, layout, 'prompt'), this.length(row, layout, 'output')];
    const { line } = row;
    if (!prompt) {
      this.remarks.add(isOtherSpan(row) ? 'otherSpan' : 'noPrompt', line);
      return true;
    }
    if (!output) this.remarks.add('noOutput', line);
    if (this.place.requestsBefore + this.requests.length === MAX_TRACE_REQUESTS)
      throw inputError(`The trace has over ${count(MAX_TRACE_REQUESTS)} requests. Replay it in parts.`);
    const share = (name: string): string => remembered(this.shared, name, () => name);
    const request: TracedRequest = {
      file: this.place.index,
      line,
      id: this.name(row, layout, 'id') || null,
      tenant: share(this.name(row, layout, 'tenant')),
      worker: share(this.name(row, layout, 'worker')) || null,
      at: 0,
      promptTokens: prompt.tokens,
      maxTokens: output?.tokens ?? 0,
    };
    this.requests.push(request);
    if (prompt.tokens === 0 && (request.maxTokens > 0 || saysServed(row))) this.served.add(request);
    this.noteCached(row, layout, request, prompt.source, cached);
    this.noteTime(row, layout, request);
    return true;
  }

  read(text: string): { requests: TracedRequest[]; timed: TimedRequests[]; summary: FileSummary } {
    const { choices, requests, place } = this;
    this.separator = readRows(text, this.layoutOf, this);
    this.refuseIncomplete();
    const settled = [...this.cached.values()].map((rows) => settleCached(rows, choices));
    if (choices.cached === 'apart' && settled.length === 0)
      settled.push({ doubt: 'No cached tokens were found to add. Choose the prompt’s columns, as a sum.' });
    const isAllEmpty = requests.every(({ promptTokens }) => promptTokens === 0);
    for (const request of requests) {
      if (request.promptTokens === 0)
        this.remarks.add(this.served.has(request) || isAllEmpty ? 'unmeasured' : 'emptyPrompt', request.line);
      // An empty prompt still has its start token, and every request samples once.
      request.promptTokens ||= 1;
      request.maxTokens ||= 1;
    }
    const timed = [...this.times.values()].map((column) => ({
      requests: column.requests,
      ...readTimes({ ...column, separator: this.separator }, choices, place.isAlone && this.times.size === 1),
    }));
    const { rowsLeftOut, notes, doubts } = this.remarks.summary();
    const summary = {
      name: place.name,
      requests: requests.length,
      rowsLeftOut,
      rowsOnAllPages: this.rowsOnAllPages,
      columns: Object.fromEntries([...this.used].map(([field, names]) => [field, [...names]])),
      times: choices.rate ? `${choices.rate} a second` : [...new Set(timed.map(({ reading }) => reading))].join('; '),
      notes: [...settled.flatMap((each) => ('note' in each ? each.note : [])), ...notes],
      doubts: [...settled.flatMap((each) => ('doubt' in each ? each.doubt : [])), ...doubts],
    };
    return { requests, timed, summary };
  }

  private meet({ names }: Layout): Column[] {
    for (const name of names) if (name !== '' && this.names.size < MAX_COLUMN_NAMES) this.names.add(name);
    return cachedColumns(names);
  }

  private refuseIncomplete(): void {
    const names = [...this.names];
    if (names.length === 0) return;
    refuseUnknownPaths(this.choices.columns, names);
    const needed = this.choices.rate ? (['prompt', 'output'] as const) : (['time', 'prompt', 'output'] as const);
    const missing = needed.filter((field) => this.layoutOf(names).sources[field].length === 0);
    if (missing.length > 0) throw missingColumns(missing, names);
    if (this.firstUntimedLine !== undefined) throw badLine(this.firstUntimedLine, 'the time is missing.');
  }

  private use(field: Field, { name }: Source): void {
    remembered(this.used, field, () => new Set<string>()).add(name);
  }

  private tokensIn(row: Row, columns: Column[], what: string): number | undefined {
    const texts = columns.map((column) => textOf(row, column)).filter((text) => text !== '');
    // JSON's own numbers have a point, whatever its texts have.
    const mark = columns.every(({ index }) => typeof row.cells[index] === 'number') ? 'point' : this.choices.decimal;
    return texts.length === 0 ? undefined : sum(texts.map((text) => parseTokens(text, what, row.line, mark)));
  }

  private length(row: Row, { sources }: Layout, field: 'prompt' | 'output') {
    let found: { source: Source; tokens: number } | undefined;
    for (const source of sources[field]) {
      if (found && source.rank > found.source.rank) break;
      const tokens = this.tokensIn(row, source.columns, `${field} length`);
      if (tokens === undefined) continue;
      if (found && tokens !== found.tokens) {
        const rivals = `${quote(found.source.name)} or ${quote(source.name)}`;
        throw new Question([field], atLine(row.line, `the ${field} length could be ${rivals}, which differ.`));
      }
      found ??= { source, tokens };
    }
    if (found) this.use(field, found.source);
    return found;
  }

  /** Empty where the row has none. */
  private name(row: Row, { sources }: Layout, field: 'tenant' | 'id' | 'worker'): string {
    const textAt = ({ columns }: Source): string => textOf(row, columns[0] as Column);
    const filled = sources[field].filter((source) => textAt(source) !== '');
    const source = filled.find((each) => !NOBODY.has(textAt(each))) ?? filled[0];
    if (source) this.use(field, source);
    return source ? withoutSecret(textAt(source), source.name) : '';
  }

  private noteCached(row: Row, { total }: Layout, request: TracedRequest, prompt: Source, all: Column[]): void {
    const columns = all.filter(
      (column) => isCount(textOf(row, column), column) && !prompt.columns.some(({ index }) => index === column.index),
    );
    const cachedTokens = this.tokensIn(row, columns, 'count of cached tokens');
    const totalTokens = total && Number(textOf(row, total.columns[0] as Column));
    const restTokens = totalTokens ? totalTokens - request.promptTokens - request.maxTokens : undefined;
    if (!cachedTokens && (restTokens ?? 0) > 0 && request.maxTokens > 0 && this.choices.columns?.prompt === undefined)
      this.remarks.add('overTotal', row.line);
    if (!cachedTokens) return;
    const key = [prompt, ...all].map(({ name }) => name).join('\n');
    const group = remembered(this.cached, key, (): CachedRows => ({ prompt: prompt.name, cached: [], rows: [] }));
    for (const { name } of columns) if (!group.cached.includes(name)) group.cached.push(name);
    group.rows.push({ request, cachedTokens, restTokens });
  }

  private noteTime(row: Row, { sources, names }: Layout, request: TracedRequest): void {
    const [source] = sources.time;
    if (!source) {
      if (!this.choices.rate) this.firstUntimedLine ??= row.line;
      return;
    }
    this.use('time', source);
    const { name } = source;
    const column = remembered(this.times, name, () => ({ name, beside: names, cells: [], requests: [] }));
    column.cells.push({ line: row.line, text: textOf(row, source.columns[0] as Column) });
    column.requests.push(request);
  }
}
