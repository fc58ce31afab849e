import { KEY_BYTES, MAX_SCORE, VALUE_BYTES } from '../../model/constants';
import type { Span } from '../../trace/operations';
import { type PageTable, type PoolSizes, pagesFor, poolPages, type Side } from '../../trace/pages';
import { type Attention, type BytePools, checkPages, type PoolBytes, spanEnd } from '../pools';
import { copyJob, independentGroups, packJob } from './jobs';
import { GROUP_SIZE, type Kernels, stripTokens } from './kernels';
import type { Dispatch, GpuQueue } from './queue';

/** The token and its position stand before each request's page ranks in the results. */
const ANSWER_WORDS = 2;
const TIE_BREAK_BITS = 9;

/** Pools that live in GPU buffers from a lane's first step to its last. */
export class GpuPools implements BytePools {
  private readonly pools: Record<Side, [keys: GPUBuffer, values: GPUBuffer]>;

  constructor(
    private readonly queue: GpuQueue,
    private readonly kernels: Kernels,
    private readonly sizes: PoolSizes,
  ) {
    const createPool = (side: Side): [GPUBuffer, GPUBuffer] => {
      const slots = poolPages(sizes, side) * sizes.pageTokens;
      return [queue.createStorage(slots * KEY_BYTES), queue.createStorage(slots * VALUE_BYTES)];
    };
    this.pools = { prefill: createPool('prefill'), decode: createPool('decode') };
  }

  write(side: Side, spans: readonly Span[], tokensOf: (span: Span) => ArrayLike<number>): void {
    for (const span of spans) checkPages(this.sizes, side, span.table, spanEnd(span));
    for (const group of independentGroups(spans, this.sizes.pageTokens)) {
      const job = packJob(group.flatMap((span) => [span.position, span.count, span.table, tokensOf(span)]));
      const groups = groupsFor(group.map((span) => span.count));
      this.queue.run(job, [{ kernel: this.kernels.write, buffers: this.pools[side], groups }]);
    }
  }

  copy(source: PageTable, target: PageTable): void {
    checkPages(this.sizes, 'prefill', source);
    checkPages(this.sizes, 'decode', target);
    const buffers = [...this.pools.prefill, ...this.pools.decode];
    const groups = groupsFor([source.length * this.sizes.pageTokens]);
    this.queue.run(copyJob(source, target), [{ kernel: this.kernels.copy, buffers, groups }]);
  }

  clear(side: Side, pages: PageTable): void {
    checkPages(this.sizes, side, pages);
    const groups = groupsFor([pages.length * this.sizes.pageTokens]);
    const job = Uint32Array.from([pages.length, ...pages]);
    this.queue.run(job, [{ kernel: this.kernels.clear, buffers: this.pools[side], groups }]);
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
    const [keys, values] = this.pools[side];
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
    const [keys, values] = this.pools[side];
    return {
      keys: new Int8Array(await this.queue.read(keys, keys.size)),
      values: new Int8Array(await this.queue.read(values, values.size)),
    };
  }

  destroy(): void {
    this.queue.destroy();
  }
}

/** One row of workgroups for each entry, all as long as the longest needs. */
function groupsFor(threads: readonly number[]): Dispatch['groups'] {
  return [Math.ceil(Math.max(...threads) / GROUP_SIZE), threads.length];
}
