/** Every index from `start` up to `end` has this value. */
export interface ValueRun<Value> {
  readonly start: number;
  readonly end: number;
  readonly value: Value;
}

/** Bounds the runs that one change has to go through, however finely the map is cut. */
const BLOCK_SIZE = 256;

type Block<Value> = ValueRun<Value>[];

/** Values for a range of indexes, kept as runs. Copies share each block of runs until one of them changes it. */
export class RangeMap<Value> {
  /** For each block, whether this map alone has it, and may change it in place. */
  private readonly owned: Uint8Array;

  private constructor(
    /** Each block's runs are in order. They may reach past its edges, and count only inside them. */
    private readonly blocks: Block<Value>[],
    private readonly same: (a: Value, b: Value) => boolean,
  ) {
    this.owned = new Uint8Array(blocks.length);
  }

  static blank<Value>(size: number, same: (a: Value, b: Value) => boolean): RangeMap<Value> {
    return new RangeMap<Value>(new Array(Math.ceil(size / BLOCK_SIZE)).fill([]), same);
  }

  copy(): RangeMap<Value> {
    this.owned.fill(0);
    return new RangeMap(this.blocks.slice(), this.same);
  }

  at(index: number): Value | undefined {
    const block = this.blocks[Math.floor(index / BLOCK_SIZE)] ?? [];
    const run = block[firstEndingAfter(block, index)];
    return run && run.start <= index ? run.value : undefined;
  }

  /** In order, cut to the range, and as long as they can be. A gap has no value. */
  runs(start = 0, end = this.blocks.length * BLOCK_SIZE): ValueRun<Value>[] {
    const found: ValueRun<Value>[] = [];
    for (let from = start; from < end; ) {
      const index = Math.floor(from / BLOCK_SIZE);
      const [block, to] = [this.blocks[index] ?? [], Math.min(end, (index + 1) * BLOCK_SIZE)];
      for (let at = firstEndingAfter(block, from); at < block.length; at++) {
        const run = block[at] as ValueRun<Value>;
        if (run.start >= to) break;
        this.append(found, clip(run, from, to));
      }
      from = to;
    }
    return found;
  }

  set(start: number, end: number, value: Value | undefined): void {
    const written: Block<Value> = value === undefined ? [] : [{ start, end, value }];
    for (let index = Math.floor(start / BLOCK_SIZE); index * BLOCK_SIZE < end; index++) {
      const [from, to] = [index * BLOCK_SIZE, (index + 1) * BLOCK_SIZE];
      if (start <= from && end >= to) {
        this.blocks[index] = written;
        this.owned[index] = 0;
      } else {
        this.overwrite(index, Math.max(from, start), Math.min(to, end), value);
      }
    }
  }

  /** What a write inside a block does not cover stays as it was. */
  private overwrite(index: number, start: number, end: number, value: Value | undefined): void {
    if (!this.owned[index]) this.blocks[index] = this.blocks[index]?.slice() ?? [];
    this.owned[index] = 1;
    const block = this.blocks[index] as Block<Value>;
    // The runs that it covers, and those that touch it, which it may join.
    const first = firstEndingAfter(block, start - 1);
    let last = first;
    while (last < block.length && (block[last] as ValueRun<Value>).start <= end) last++;
    const [before, after] = last > first ? [block[first], block[last - 1]] : [];
    const runs: Block<Value> = [];
    if (before && before.start < start) runs.push(clip(before, 0, start));
    if (value !== undefined) this.append(runs, { start, end, value });
    if (after && after.end > end) this.append(runs, clip(after, end, after.end));
    if (runs.length === last - first) for (const [offset, run] of runs.entries()) block[first + offset] = run;
    else block.splice(first, last - first, ...runs);
  }

  private append(runs: ValueRun<Value>[], run: ValueRun<Value>): void {
    const last = runs[runs.length - 1];
    if (last?.end === run.start && this.same(last.value, run.value)) {
      runs[runs.length - 1] = { start: last.start, end: run.end, value: last.value };
    } else {
      runs.push(run);
    }
  }
}

function clip<Value>(run: ValueRun<Value>, from: number, to: number): ValueRun<Value> {
  if (run.start >= from && run.end <= to) return run;
  return { start: Math.max(run.start, from), end: Math.min(run.end, to), value: run.value };
}

function firstEndingAfter(block: readonly ValueRun<unknown>[], index: number): number {
  let [low, high] = [0, block.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((block[middle] as ValueRun<unknown>).end > index) high = middle;
    else low = middle + 1;
  }
  return low;
}
