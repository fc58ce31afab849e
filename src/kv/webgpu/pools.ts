import { MAX_SCORE, SLOT_BYTES } from '../../models/copy/constants';
import { type PoolSizes, poolPages } from '../../protocol/config';
import type { MarkKind, Span } from '../../protocol/operations';
import { type PageTable, pagesFor, type Side } from '../../protocol/pages';
import { ADLER_MODULUS, markedRows, type Plane, ROW_BYTES, rowsPerPage } from '../marks';
import { type Attention, type BytePools, checkPages, type PoolBytes, spanEnd } from '../pools';
import { copyJob, independentGroups, packJob, sharedRuns } from './jobs';
import { GROUP_SIZE, type Kernels, stripTokens } from './kernels';
import type { Dispatch, GpuQueue } from './queue';

/** The token and its position stand before each request's page ranks in the results. */
const ANSWER_WORDS = 2;
const TIE_BREAK_BITS = 9;
/** In copy.wgsl and clear.wgsl, as in common.wgsl. */
const ROWS_PER_THREAD = 4;
/** Long runs of pages are quicker as plain buffer copies. copy.wgsl gathers scattered ones in one dispatch. */
const LONG_RUN_TOKENS = 256;

/** Pools that live in GPU buffers from a lane's first step to its last. */
export class GpuPools implements BytePools {
  private readonly planes: Record<Side, Map<Plane, GPUBuffer>> = { prefill: new Map(), decode: new Map() };

  constructor(
    private readonly queue: GpuQueue,
    private readonly kernels: Kernels,
    private readonly sizes: PoolSizes,
  ) {}

  write(side: Side, spans: readonly Span[], tokensOf: (span: Span) => ArrayLike<number>): void {
    for (const span of spans) checkPages(this.sizes, side, span.table, spanEnd(span));
    for (const group of independentGroups(spans, this.sizes.pageTokens)) {
      const job = packJob(group.flatMap((span) => [span.position, span.count, span.table, tokensOf(span)]));
      const groups = groupsFor(group.map((span) => span.count));
      this.queue.run(job, [{ kernel: this.kernels.write, buffers: this.keysAndValues(side), groups }]);
    }
  }

  copy(source: PageTable, target: PageTable, marks: readonly MarkKind[] = []): void {
    checkPages(this.sizes, 'prefill', source);
    checkPages(this.sizes, 'decode', target);
    const planes = ['keys', 'values', ...marks] as const;
    const runs = sharedRuns(source, target);
    if (source.length * this.sizes.pageTokens >= runs.length * LONG_RUN_TOKENS) {
      for (const plane of planes) {
        const bytes = rowsPerPage(plane, this.sizes.pageTokens) * ROW_BYTES;
        this.queue.copy(
          this.plane('prefill', plane),
          this.plane('decode', plane),
          runs.map(({ from, to, pages }) => [from * bytes, to * bytes, pages * bytes]),
        );
      }
      return;
    }
    const dispatches = planes.map((plane) => ({
      kernel: this.kernels.copy,
      buffers: [this.plane('prefill', plane), this.plane('decode', plane)],
      groups: this.groupsForPages(plane, source.length),
    }));
    this.queue.run(copyJob(source, target, poolPages(this.sizes, 'decode')), dispatches);
  }

  clear(side: Side, pages: PageTable): void {
    checkPages(this.sizes, side, pages);
    const dispatches = [...this.planes[side]].map(([plane, buffer]) => ({
      kernel: this.kernels.clear,
      buffers: [buffer],
      groups: this.groupsForPages(plane, pages.length),
    }));
    this.queue.run(packJob([poolPages(this.sizes, side), pages.length, pages]), dispatches);
  }

  async checksum(side: Side, pages: PageTable): Promise<number> {
    checkPages(this.sizes, side, pages);
    const slots = pages.length * this.sizes.pageTokens;
    const results = this.queue.results(pages.length * 8);
    const dispatch = {
      kernel: this.kernels.checksum,
      buffers: [...this.keysAndValues(side), results],
      groups: groupsFor([slots]),
    };
    const parts = new Uint32Array(
      await this.queue.query(packJob([slots, pages]), [dispatch], results, pages.length * 8),
    );
    const total = (which: number, start: number): number =>
      parts.reduce((sum, part, at) => (at % 2 === which ? sum + part : sum), start) % ADLER_MODULUS;
    return total(1, slots * SLOT_BYTES) * 0x10000 + total(0, 1);
  }

  stamp(side: Side, marks: MarkKind, spans: readonly Span[], rowsOf: (span: Span) => Uint32Array): void {
    const perPage = rowsPerPage(marks, this.sizes.pageTokens);
    // One submit a span keeps their order, should two share a page.
    for (const span of spans) {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      const { first, count } = markedRows(marks, span, this.sizes.pageTokens);
      const dispatch = { kernel: this.kernels.stamp, buffers: [this.plane(side, marks)], groups: groupsFor([count]) };
      this.queue.run(packJob([perPage, first, count, span.table, rowsOf(span)]), [dispatch]);
    }
  }

  async verify(marks: MarkKind, spans: readonly Span[], expectedOf: (span: Span) => number): Promise<boolean[]> {
    for (const span of spans) checkPages(this.sizes, 'decode', span.table, spanEnd(span));
    const rowsIn = (span: Span): number => markedRows(marks, span, this.sizes.pageTokens).count;
    const header = [Number(marks === 'canary'), rowsPerPage(marks, this.sizes.pageTokens)];
    const job = packJob([...header, ...spans.flatMap((span) => [rowsIn(span), span.table, expectedOf(span)])]);
    const results = this.queue.results(spans.length * 4);
    const dispatch = {
      kernel: this.kernels.verify,
      buffers: [this.plane('decode', marks), results],
      groups: groupsFor(spans.map(rowsIn)),
    };
    const failures = new Uint32Array(await this.queue.query(job, [dispatch], results, spans.length * 4));
    return Array.from(failures, (failed) => failed === 0);
  }

  async attend(side: Side, spans: readonly Span[], cursorOf: (span: Span) => number): Promise<Attention[]> {
    const { pageTokens } = this.sizes;
    let words = 0;
    const placed = spans.map((span) => {
      checkPages(this.sizes, side, span.table, spanEnd(span));
      const start = words + ANSWER_WORDS;
      words = start + pagesFor(spanEnd(span), pageTokens);
      return { span, start, end: words };
    });
    const job = packJob(placed.flatMap(({ span, start }) => [spanEnd(span), cursorOf(span) + 1, span.table, start]));
    const [keys, values] = this.keysAndValues(side);
    const results = this.queue.results(words * 4);
    const strips = spans.map((span) => Math.ceil(spanEnd(span) / stripTokens(pageTokens)));
    const dispatches: Dispatch[] = [
      { kernel: this.kernels.score, buffers: [keys, values, results], groups: groupsFor(strips) },
      { kernel: this.kernels.pick, buffers: [values, results], groups: [1, spans.length] },
    ];
    const answers = new Int32Array(await this.queue.query(job, dispatches, results, words * 4));
    return placed.map(({ start, end }) => ({
      token: answers[start - 2] as number,
      position: answers[start - 1] as number,
      pageScores: answers.subarray(start, end).map((rank) => (rank >> TIE_BREAK_BITS) - MAX_SCORE),
    }));
  }

  async read(side: Side): Promise<PoolBytes> {
    const [keys, values] = this.keysAndValues(side);
    return {
      keys: new Int8Array(await this.queue.read(keys, keys.size)),
      values: new Int8Array(await this.queue.read(values, values.size)),
    };
  }

  destroy(): void {
    this.queue.destroy();
  }

  /** A plane's buffer is made, full of zeros, when it is first used. */
  private plane(side: Side, plane: Plane): GPUBuffer {
    const bytes = poolPages(this.sizes, side) * rowsPerPage(plane, this.sizes.pageTokens) * ROW_BYTES;
    const buffer = this.planes[side].get(plane) ?? this.queue.createStorage(bytes);
    this.planes[side].set(plane, buffer);
    return buffer;
  }

  private keysAndValues(side: Side): [GPUBuffer, GPUBuffer] {
    return [this.plane(side, 'keys'), this.plane(side, 'values')];
  }

  private groupsForPages(plane: Plane, pages: number): Dispatch['groups'] {
    return groupsFor([Math.ceil((pages * rowsPerPage(plane, this.sizes.pageTokens)) / ROWS_PER_THREAD)]);
  }
}

/** One row of workgroups for each entry, all as long as the longest needs. */
function groupsFor(threads: readonly number[]): Dispatch['groups'] {
  return [Math.ceil(Math.max(...threads) / GROUP_SIZE), threads.length];
}
