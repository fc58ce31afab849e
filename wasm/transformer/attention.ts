// Attention for neighbouring tokens of one sequence. Nothing here knows who wrote a slot.
// A task is eight queries that share a key head, one in each lane of a tile. So each key and value is read once for all eight.

import { JOB_AT } from './job';
import { addProduct, exponential, panelTimesFour, storeTile, TILE_BYTES, VECTOR_BYTES } from './simd';

const LANES: usize = 8;
const CACHE_LINE_BYTES: usize = 64;
/** So many positions' values stay in the nearest cache while every part of a head goes over them. */
const BLOCK_POSITIONS: usize = 32;

@unmanaged
class Job {
  /** The first token's queries, and its result. */
  queries!: usize;
  output!: usize;
  queryRowBytes!: usize;
  tokens!: usize;
  firstPosition!: usize;
  heads!: usize;
  kvHeads!: usize;
  headBytes!: usize;
  plane!: usize;
  /** The page table, spelt out: where in the plane each position's slot lies. Three more entries are read and ignored. */
  slots!: usize;
  /** If not zero, each position's squared weights are added here. Only for one token, in a memory with no helpers. */
  credit!: usize;
}

/** Gives the number of tasks. */
export function describeAttention(
  queries: usize,
  queryRowBytes: usize,
  tokens: usize,
  firstPosition: usize,
  heads: usize,
  kvHeads: usize,
  headBytes: usize,
  plane: usize,
  slots: usize,
  output: usize,
  credit: usize,
): usize {
  const job = changetype<Job>(JOB_AT);
  job.queries = queries;
  job.queryRowBytes = queryRowBytes;
  job.tokens = tokens;
  job.firstPosition = firstPosition;
  job.heads = heads;
  job.kvHeads = kvHeads;
  job.headBytes = headBytes;
  job.plane = plane;
  job.slots = slots;
  job.output = output;
  job.credit = credit;
  return kvHeads * tasksPerKvHead(job);
}

function tasksPerKvHead(job: Job): usize {
  return (job.tokens * (job.heads / job.kvHeads) + LANES - 1) / LANES;
}

export function attentionTask(task: usize, scratch: usize): void {
  const job = changetype<Job>(JOB_AT);
  const headBytes = job.headBytes;
  const group = job.heads / job.kvHeads;
  const kvHead = task / tasksPerKvHead(job);
  const firstQuery = (task % tasksPerKvHead(job)) * LANES;
  const lanes = min(LANES, job.tokens * group - firstQuery);
  const length = job.firstPosition + (firstQuery + lanes - 1) / group + 1;

  // Two tiles, then a panel of the queries that later holds the result, then a tile of weights for each position.
  const lastPositions = scratch;
  const totals = lastPositions + TILE_BYTES;
  const panel = totals + TILE_BYTES;
  const weights = panel + LANES * headBytes;
  const scale: f32 = 1 / sqrt<f32>(f32(headBytes / 4));
  for (let lane: usize = 0; lane < LANES; lane++) {
    const query = firstQuery + min(lane, lanes - 1);
    const from = job.queries + (query / group) * job.queryRowBytes + (kvHead * group + (query % group)) * headBytes;
    for (let at: usize = 0; at < headBytes; at += 4)
      store<f32>(panel + LANES * at + 4 * lane, scale * load<f32>(from + at));
    store<u32>(lastPositions + 4 * lane, u32(job.firstPosition + query / group));
  }

  const keys = job.plane + kvHead * headBytes;
  for (let position: usize = 0; position < length; position += 4) {
    const slots = job.slots + 4 * position;
    if (position % BLOCK_POSITIONS === 0)
      fetch(keys, slots, min(BLOCK_POSITIONS, length - position), headBytes, totals);
    panelTimesFour(
      panel,
      headBytes,
      keys + load<usize>(slots),
      keys + load<usize>(slots, 4),
      keys + load<usize>(slots, 8),
      keys + load<usize>(slots, 12),
      weights + position * TILE_BYTES,
    );
  }
  for (let half: usize = 0; half < TILE_BYTES; half += VECTOR_BYTES)
    v128.store(totals + half, softmax(weights + half, length, v128.load(lastPositions + half)));

  for (let at = panel; at < weights; at += VECTOR_BYTES) v128.store(at, f32x4.splat(0));
  const values = keys + job.kvHeads * headBytes;
  for (let first: usize = 0; first < length; first += BLOCK_POSITIONS) {
    const count = min(BLOCK_POSITIONS, length - first);
    fetch(values, job.slots + 4 * first, count, headBytes, lastPositions);
    for (let at: usize = 0; at < headBytes; at += VECTOR_BYTES)
      addValues(weights + first * TILE_BYTES, values + at, job.slots + 4 * first, count, panel + LANES * at);
  }

  for (let lane: usize = 0; lane < lanes; lane++) {
    const query = firstQuery + lane;
    const to = job.output + ((query / group) * job.heads + kvHead * group + (query % group)) * headBytes;
    const reciprocal: f32 = 1 / load<f32>(totals + 4 * lane);
    for (let at: usize = 0; at < headBytes; at += 4)
      store<f32>(to + at, reciprocal * load<f32>(panel + LANES * at + 4 * lane));
    if (job.credit) addSquares(job.credit, weights + 4 * lane, length, reciprocal);
  }
}

/** WebAssembly cannot prefetch. Loads that nothing waits for bring a block's lines in together, and not one after another. */
function fetch(heads: usize, slots: usize, count: usize, headBytes: usize, unusedWord: usize): void {
  let bits = 0;
  for (const end = slots + 4 * count; slots < end; slots += 4) {
    const head = heads + load<usize>(slots);
    for (let at = head; at < head + headBytes; at += CACHE_LINE_BYTES) bits ^= load<i32>(at);
  }
  store<i32>(unusedWord, bits);
}

/** Turns four lanes of scores into weights, which are zero past a lane's own position. Gives what each lane's add up to. */
function softmax(scores: usize, length: usize, lastPositions: v128): v128 {
  const lowest = f32x4.splat(f32.NEGATIVE_INFINITY);
  const firstPosition = usize(i32x4.extract_lane(lastPositions, 0));
  for (let position = firstPosition + 1; position < length; position++) {
    const at = scores + position * TILE_BYTES;
    v128.store(at, v128.bitselect(lowest, v128.load(at), i32x4.gt_s(i32x4.splat(i32(position)), lastPositions)));
  }
  const end = scores + length * TILE_BYTES;
  let highest = lowest;
  for (let at = scores; at < end; at += TILE_BYTES) highest = f32x4.pmax(highest, v128.load(at));
  let total = f32x4.splat(0);
  for (let at = scores; at < end; at += TILE_BYTES) {
    const below = f32x4.sub(v128.load(at), highest);
    // Tiny products are slow on most processors, and change nothing.
    const weight = v128.andnot(exponential(below), f32x4.lt(below, f32x4.splat(-46)));
    v128.store(at, weight);
    total = f32x4.add(total, weight);
  }
  return total;
}

/** Adds four numbers of each position's value, by its weights, to four tiles of sums. */
function addValues(weights: usize, values: usize, slots: usize, count: usize, sums: usize): void {
  let a = v128.load(sums);
  let b = v128.load(sums, 16);
  let c = v128.load(sums, 32);
  let d = v128.load(sums, 48);
  let e = v128.load(sums, 64);
  let f = v128.load(sums, 80);
  let g = v128.load(sums, 96);
  let h = v128.load(sums, 112);
  for (const end = slots + 4 * count; slots < end; slots += 4, weights += TILE_BYTES) {
    const value = values + load<usize>(slots);
    const first = v128.load(weights);
    const last = v128.load(weights, 16);
    let x = v128.load32_splat(value);
    a = addProduct(a, x, first);
    b = addProduct(b, x, last);
    x = v128.load32_splat(value, 4);
    c = addProduct(c, x, first);
    d = addProduct(d, x, last);
    x = v128.load32_splat(value, 8);
    e = addProduct(e, x, first);
    f = addProduct(f, x, last);
    x = v128.load32_splat(value, 12);
    g = addProduct(g, x, first);
    h = addProduct(h, x, last);
  }
  storeTile(sums, a, b);
  storeTile(sums + TILE_BYTES, c, d);
  storeTile(sums + 2 * TILE_BYTES, e, f);
  storeTile(sums + 3 * TILE_BYTES, g, h);
}

function addSquares(credit: usize, weights: usize, length: usize, reciprocal: f32): void {
  for (let position: usize = 0; position < length; position++) {
    const weight = reciprocal * load<f32>(weights + position * TILE_BYTES);
    if (weight > 1e-15) store<f32>(credit + 4 * position, load<f32>(credit + 4 * position) + weight * weight);
  }
}
