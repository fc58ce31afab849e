// From the rows of one file to its requests.
import { remembered, sum } from '../../../base/collections';
import { inputError } from '../../../base/errors';
import { count, quote } from '../../../base/format';
import { type CachedRows, cachedColumns, settleCached } from './cached';
import { atLine, badLine, type Choices, Question } from './choices';
import { type Column, type Layout, layouts, missingColumns, refuseUnknownPaths, type Source } from './columns';
import { parseTokens } from './numbers';
import { claimsIn, isCount, isOtherSpan, type Row, type RowListener, refuseMisshapen, saysServed, textOf } from './row';
import { readRows } from './rows';
import { withoutSecret } from './secrets';
import { type FileSummary, noteColumn, type Remark, Remarks } from './summary';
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
  /** The file shows that the engine replied to it. */
  isAnswered: boolean;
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
  private readonly layoutOf: ReturnType<typeof layouts>;
  private readonly summary: FileSummary;
  private readonly requests: TracedRequest[] = [];
  private readonly names = new Set<string>();
  private readonly cachedByLayout = new WeakMap<Layout, Column[]>();
  private readonly cached = new Map<string, CachedRows>();
  private readonly times = new Map<string, TimeColumn & { requests: TracedRequest[] }>();
  /** One copy of each tenant's and worker's name. */
  private readonly shared = new Map<string, string>();
  private firstUntimedLine: number | undefined;

  constructor(
    private readonly place: Place,
    private readonly choices: Choices,
  ) {
    this.layoutOf = layouts({ ...choices.columns, ...(choices.rate !== undefined && { time: '' }) });
    const counts = { requests: 0, repeats: 0, rowsLeftOut: 0 };
    const times = choices.rate ? [`${choices.rate} a second`] : [];
    this.summary = { name: place.name, ...counts, columns: {}, times, lineWith: {}, notes: [], doubts: [] };
  }

  readonly onRemark = (remark: Remark, line: number): void => this.remarks.add(remark, line);

  onPage(rows: number): void {
    this.summary.rowsOnAllPages = rows;
  }

  onRow(row: Row): boolean {
    const layout = this.layoutOf(row.names);
    const cached = remembered(this.cachedByLayout, layout, () => this.meet(layout));
    refuseMisshapen(row, layout);
    const [prompt, output] = [this.length(row, layout, 'prompt'), this.length(row, layout, 'output')];
    const { line } = row;
    const isNoCall = !prompt?.tokens && !output?.tokens && isOtherSpan(row);
    if (!prompt || isNoCall) {
      this.remarks.add(isNoCall ? 'otherSpan' : 'noPrompt', line);
      return true;
    }
    if (this.place.requestsBefore + this.requests.length === MAX_TRACE_REQUESTS)
      throw inputError(`The trace has over ${count(MAX_TRACE_REQUESTS)} requests. Replay it in parts.`);
    const share = (name: string): string => remembered(this.shared, name, () => name);
    const request: TracedRequest = {
      file: this.place.index,
      line,
      id: this.name(row, layout, 'id') || null,
      tenant: share(JSON.stringify(claimsIn(row, layout.sources.tenant))),
      worker: share(this.name(row, layout, 'worker')) || null,
      at: 0,
      promptTokens: prompt.tokens,
      maxTokens: output?.tokens ?? 0,
      isAnswered: output?.tokens ? true : prompt.tokens === 0 && saysServed(row),
    };
    this.requests.push(request);
    this.noteCached(row, layout, request, prompt.source, cached);
    if (!output) {
      this.remarks.add('noOutput', line);
      request.maxTokens = 2;
    }
    this.noteTime(row, layout, request);
    return true;
  }

  /** Each request's `at` is in microseconds, and its `tenant` a list of claims in JSON, until the files are joined. */
  read(text: string): { requests: TracedRequest[]; summary: FileSummary } {
    const { choices, requests, place, summary } = this;
    const separator = readRows(text, this.layoutOf, this);
    this.refuseIncomplete();
    for (const rows of this.cached.values()) settleCached(rows, choices, summary);
    if (choices.cached === 'apart' && this.cached.size === 0)
      summary.doubts.push('No cached tokens were found to add. Choose the prompt’s columns, as a sum.');
    const isAllEmpty = requests.every(({ promptTokens }) => promptTokens === 0);
    for (const request of requests) {
      if (request.promptTokens === 0)
        this.remarks.add(request.isAnswered || isAllEmpty ? 'unmeasured' : 'emptyPrompt', request.line);
      // An empty prompt still has its start token, and every request samples once.
      request.promptTokens ||= 1;
      request.maxTokens ||= 1;
    }
    for (const column of this.times.values()) {
      const isAlone = place.isAlone && this.times.size === 1;
      const { microseconds, isDated, reading } = readTimes({ ...column, separator }, choices, isAlone);
      for (const [index, request] of column.requests.entries()) request.at = microseconds[index] ?? 0;
      summary.lineWith[isDated ? 'date' : 'noDate'] ??= column.cells[0]?.line;
      if (!summary.times.includes(reading)) summary.times.push(reading);
    }
    this.remarks.addTo(summary);
    return { requests, summary: { ...summary, requests: requests.length } };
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
    if (found) noteColumn(this.summary, field, found.source.name);
    return found;
  }

  private name(row: Row, layout: Layout, field: 'id' | 'worker'): string {
    const [[name, text] = []] = claimsIn(row, layout.sources[field]);
    if (name !== undefined) noteColumn(this.summary, field, name);
    return withoutSecret(text ?? '', name);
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
    const { name } = source;
    noteColumn(this.summary, 'time', name);
    const column = remembered(this.times, name, () => ({ name, beside: names, cells: [], requests: [] }));
    column.cells.push({ line: row.line, text: textOf(row, source.columns[0] as Column) });
    column.requests.push(request);
  }
}
