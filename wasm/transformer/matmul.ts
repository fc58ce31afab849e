// Rows times a matrix, and what each of a layer's four products is then used for. A task is one block of 32 outputs.
// src/models/transformer/matrix.ts lays a matrix out.

import { JOB_AT } from './job';
import { addProduct, exponential, panelTimesFour, storeTile, TILE_BYTES, VECTOR_BYTES } from './simd';

const BLOCK_OUTPUTS: usize = 32;
const TILE_OUTPUTS: usize = 8;
const TILES: usize = 4;

/** As `USES` in src/models/transformer/wasm.ts. */
enum Use {
  store,
  addToResidual,
  swiglu,
  rope,
}

@unmanaged
class Job {
  use!: Use;
  matrix!: usize;
  weightBytes!: usize;
  inputs!: usize;
  rows!: usize;
  input!: usize;
  output!: usize;
  /** From one row of the output to the next. The input's rows have no gaps. */
  outputBytes!: usize;
  outputs!: usize;
  /** For `rope`: each row's cosines and then its sines, and how many heads are rotated. */
  rotations!: usize;
  headSize!: usize;
  rotatedHeads!: usize;
}

/** Gives the number of tasks. The input needs room for a multiple of four rows. */
export function describeMatmul(
  use: Use,
  matrix: usize,
  weightBytes: usize,
  inputs: usize,
  outputs: usize,
  rows: usize,
  input: usize,
  output: usize,
  rotations: usize,
  headSize: usize,
  rotatedHeads: usize,
): usize {
  const job = changetype<Job>(JOB_AT);
  job.use = use;
  job.matrix = matrix;
  job.weightBytes = weightBytes;
  job.inputs = inputs;
  job.outputs = outputs;
  job.rows = rows;
  job.input = input;
  job.output = output;
  job.outputBytes = use === Use.swiglu ? 2 * outputs : 4 * outputs;
  job.rotations = rotations;
  job.headSize = headSize;
  job.rotatedHeads = rotatedHeads;
  return (outputs + BLOCK_OUTPUTS - 1) / BLOCK_OUTPUTS;
}

export function matmulTask(block: usize, scratch: usize): void {
  const job = changetype<Job>(JOB_AT);
  if (job.weightBytes === 2) blockTimesRows<u16>(job, block, scratch);
  else blockTimesRows<f32>(job, block, scratch);
}

/** A few rows each stream the block. For more, each tile is widened once into a panel, which stays in the nearest cache. */
function blockTimesRows<Weight>(job: Job, index: usize, sums: usize): void {
  const block = job.matrix + index * job.inputs * BLOCK_OUTPUTS * sizeof<Weight>();
  const rowBytes: usize = 4 * job.inputs;
  // As a constant, this would be built again at each use.
  const upperHalves = i32x4.splat(rowBytes > 0 ? -0x10000 : 0);
  if (job.rows < 4) {
    for (let row: usize = 0; row < job.rows; row++) {
      blockForOne<Weight>(block, job.input + row * rowBytes, rowBytes, sums, upperHalves);
      for (let tile: usize = 0; tile < TILES; tile++) finish(job, row, index * TILES + tile, sums + tile * TILE_BYTES);
    }
    return;
  }
  const panel = sums + 4 * TILE_BYTES;
  for (let tile: usize = 0, from = block; tile < TILES; tile++) {
    for (
      let to = panel;
      to < panel + job.inputs * TILE_BYTES;
      to += TILE_BYTES, from += TILE_OUTPUTS * sizeof<Weight>()
    )
      storeTile(to, firstFour<Weight>(from), lastFour<Weight>(from, upperHalves));
    for (let first: usize = 0; first < job.rows; first += 4) {
      const at = job.input + first * rowBytes;
      panelTimesFour(panel, rowBytes, at, at + rowBytes, at + 2 * rowBytes, at + 3 * rowBytes, sums);
      for (let row = first; row < min(first + 4, job.rows); row++)
        finish(job, row, index * TILES + tile, sums + (row - first) * TILE_BYTES);
    }
  }
}

function firstFour<Weight>(tile: usize): v128 {
  return sizeof<Weight>() === 2 ? i32x4.shl(v128.load(tile), 16) : v128.load(tile);
}

function lastFour<Weight>(tile: usize, upperHalves: v128): v128 {
  return sizeof<Weight>() === 2 ? v128.and(v128.load(tile), upperHalves) : v128.load(tile, 16);
}

/** One row through a whole block. A processor fetches its four tiles side by side faster than it would one stream. */
function blockForOne<Weight>(block: usize, input: usize, inputBytes: usize, output: usize, upperHalves: v128): void {
  const tileBytes: usize = (inputBytes / 4) * TILE_OUTPUTS * sizeof<Weight>();
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  let e = a;
  let f = a;
  let g = a;
  let h = a;
  for (let at = input, tile = block; at < input + inputBytes; at += 4, tile += TILE_OUTPUTS * sizeof<Weight>()) {
    const x = v128.load32_splat(at);
    a = addProduct(a, x, firstFour<Weight>(tile));
    b = addProduct(b, x, lastFour<Weight>(tile, upperHalves));
    c = addProduct(c, x, firstFour<Weight>(tile + tileBytes));
    d = addProduct(d, x, lastFour<Weight>(tile + tileBytes, upperHalves));
    e = addProduct(e, x, firstFour<Weight>(tile + 2 * tileBytes));
    f = addProduct(f, x, lastFour<Weight>(tile + 2 * tileBytes, upperHalves));
    g = addProduct(g, x, firstFour<Weight>(tile + 3 * tileBytes));
    h = addProduct(h, x, lastFour<Weight>(tile + 3 * tileBytes, upperHalves));
  }
  storeTile(output, a, b);
  storeTile(output + 32, c, d);
  storeTile(output + 64, e, f);
  storeTile(output + 96, g, h);
}

/** One row's sums for one tile. In a paired matrix, the last four outputs of a tile are the partners of the first four. */
function finish(job: Job, row: usize, tile: usize, sums: usize): void {
  const output = job.output + row * job.outputBytes;
  if (tile * TILE_OUTPUTS >= job.outputs) return;
  if (job.use === Use.swiglu) {
    const gates = v128.load(sums);
    const silu = f32x4.div(gates, f32x4.add(f32x4.splat(1), exponential(f32x4.neg(gates))));
    v128.store(output + tile * VECTOR_BYTES, f32x4.mul(silu, v128.load(sums, 16)));
  } else if (job.use === Use.rope) {
    rope(job, row, tile, sums, output);
  } else {
    for (let at = tile * TILE_BYTES; at < min((tile + 1) * TILE_BYTES, job.outputBytes); at += VECTOR_BYTES) {
      const sum = v128.load(sums + (at % TILE_BYTES));
      v128.store(output + at, job.use === Use.store ? sum : f32x4.add(v128.load(output + at), sum));
    }
  }
}

/** Turns each pair of a query or a key by the row's position. Values are only put in their places. */
function rope(job: Job, row: usize, tile: usize, sums: usize, output: usize): void {
  const half = job.headSize / 2;
  for (let lane: usize = 0; lane < 4 && tile * TILE_OUTPUTS + lane * 2 < job.outputs; lane++) {
    const head: usize = (4 * tile + lane) / half;
    const pair: usize = 4 * tile + lane - head * half;
    const rotation = job.rotations + 4 * (row * job.headSize + pair);
    const cosine: f32 = head < job.rotatedHeads ? load<f32>(rotation) : 1;
    const sine: f32 = head < job.rotatedHeads ? load<f32>(rotation + 4 * half) : 0;
    const x = load<f32>(sums + 4 * lane);
    const y = load<f32>(sums + 4 * lane, 16);
    const at = output + 4 * (head * job.headSize + pair);
    store<f32>(at, x * cosine - y * sine);
    store<f32>(at + 4 * half, y * cosine + x * sine);
  }
}
