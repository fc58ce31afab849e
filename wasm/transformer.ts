// The transformer's CPU kernels, in AssemblyScript. The build compiles them to WebAssembly with SIMD.
// Every argument of type `usize` is an address or a distance in bytes. Nothing here allocates.
// Each sum runs in one fixed order, so a token's numbers do not depend on its batch, its chunk or the machine.

const VECTOR_BYTES: usize = 16;
/** A matrix is stored in blocks of 32 outputs, each of four tiles of eight. See src/models/transformer/matrix.ts. */
const BLOCK_OUTPUTS: usize = 32;
const TILE_OUTPUTS: usize = 8;

function firstFour<Weight>(tile: usize): v128 {
  return sizeof<Weight>() === 2 ? i32x4.shl(v128.load(tile), 16) : v128.load(tile);
}

function lastFour<Weight>(tile: usize, upperHalves: v128): v128 {
  return sizeof<Weight>() === 2 ? v128.and(v128.load(tile), upperHalves) : v128.load(tile, 16);
}

function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

/** One token through a whole block, which it reads from end to end. */
function blockForOne<Weight>(block: usize, input: usize, inputBytes: usize, output: usize, upperHalves: v128): void {
  const tileBytes = TILE_OUTPUTS * sizeof<Weight>();
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  let e = a;
  let f = a;
  let g = a;
  let h = a;
  for (let at = input, tile = block; at < input + inputBytes; at += 4, tile += 4 * tileBytes) {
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

/** Four tokens through one tile, so that each weight is widened once for all of them. Eight sums fill the registers. */
function tileForFour<Weight>(
  firstTile: usize,
  input: usize,
  inputBytes: usize,
  output: usize,
  outputBytes: usize,
  upperHalves: v128,
): void {
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  let e = a;
  let f = a;
  let g = a;
  let h = a;
  for (let at = input, tile = firstTile; at < input + inputBytes; at += 4, tile += BLOCK_OUTPUTS * sizeof<Weight>()) {
    const first = firstFour<Weight>(tile);
    const last = lastFour<Weight>(tile, upperHalves);
    let x = v128.load32_splat(at);
    a = addProduct(a, x, first);
    b = addProduct(b, x, last);
    x = v128.load32_splat(at + inputBytes);
    c = addProduct(c, x, first);
    d = addProduct(d, x, last);
    x = v128.load32_splat(at + 2 * inputBytes);
    e = addProduct(e, x, first);
    f = addProduct(f, x, last);
    x = v128.load32_splat(at + 3 * inputBytes);
    g = addProduct(g, x, first);
    h = addProduct(h, x, last);
  }
  storeTile(output, a, b);
  storeTile(output + outputBytes, c, d);
  storeTile(output + 2 * outputBytes, e, f);
  storeTile(output + 3 * outputBytes, g, h);
}

function storeTile(output: usize, first: v128, last: v128): void {
  v128.store(output, first);
  v128.store(output, last, 16);
}

function matmulAs<Weight>(
  matrix: usize,
  blocks: usize,
  input: usize,
  inputBytes: usize,
  output: usize,
  tokens: usize,
): void {
  const outputBytes = blocks * BLOCK_OUTPUTS * 4;
  // As a constant, this would be built again at each use.
  const upperHalves = i32x4.splat(blocks > 0 ? -0x10000 : 0);
  for (let index: usize = 0; index < blocks; index++) {
    const block = matrix + index * (inputBytes / 4) * BLOCK_OUTPUTS * sizeof<Weight>();
    for (let token: usize = 0; token < tokens; ) {
      const from = input + token * inputBytes;
      const to = output + token * outputBytes + 4 * BLOCK_OUTPUTS * index;
      if (tokens - token < 3) {
        blockForOne<Weight>(block, from, inputBytes, to, upperHalves);
        token += 1;
        continue;
      }
      for (let row: usize = 0; row < BLOCK_OUTPUTS; row += TILE_OUTPUTS) {
        tileForFour<Weight>(block + row * sizeof<Weight>(), from, inputBytes, to + 4 * row, outputBytes, upperHalves);
      }
      token += 4;
    }
  }
}

/** Multiplies each token's input by a matrix. Input and output need room for a multiple of four tokens. */
export function matmul(
  matrix: usize,
  weightBytes: usize,
  blocks: usize,
  input: usize,
  inputBytes: usize,
  output: usize,
  tokens: usize,
): void {
  if (weightBytes === 2) matmulAs<u16>(matrix, blocks, input, inputBytes, output, tokens);
  else matmulAs<f32>(matrix, blocks, input, inputBytes, output, tokens);
}

function total(four: v128): f32 {
  return (
    f32x4.extract_lane(four, 0) +
    f32x4.extract_lane(four, 1) +
    (f32x4.extract_lane(four, 2) + f32x4.extract_lane(four, 3))
  );
}

function dot(a: usize, b: usize, bytes: usize): f32 {
  let sums = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += VECTOR_BYTES) sums = addProduct(sums, v128.load(a + at), v128.load(b + at));
  return total(sums);
}

export function addScaled(target: usize, source: usize, bytes: usize, scale: f32): void {
  const scales = f32x4.splat(scale);
  for (let at: usize = 0; at < bytes; at += VECTOR_BYTES) {
    v128.store(target + at, addProduct(v128.load(target + at), scales, v128.load(source + at)));
  }
}

export function rmsnorm(input: usize, gains: usize, bytes: usize, epsilon: f32, output: usize): void {
  const scale = f32x4.splat(1 / sqrt<f32>(dot(input, input, bytes) / f32(bytes / 4) + epsilon));
  for (let at: usize = 0; at < bytes; at += VECTOR_BYTES) {
    v128.store(output + at, f32x4.mul(v128.load(gains + at), f32x4.mul(v128.load(input + at), scale)));
  }
}

/** e to the x, as a power of two times a short series in what is left. It is right to about one part in ten million. */
function exponential(unbounded: v128): v128 {
  const x = f32x4.pmin(f32x4.pmax(unbounded, f32x4.splat(-80)), f32x4.splat(80));
  const twos = f32x4.nearest(f32x4.mul(x, f32x4.splat(Mathf.LOG2E)));
  // The logarithm of two comes in two parts, of which the first multiplies exactly.
  const left = addProduct(
    addProduct(x, twos, f32x4.splat(-355 / 512.0)),
    twos,
    f32x4.splat(f32(355 / 512.0 - Math.LN2)),
  );
  let series = addProduct(f32x4.splat(1 / 720.0), left, f32x4.splat(1 / 5040.0));
  series = addProduct(f32x4.splat(1 / 120.0), left, series);
  series = addProduct(f32x4.splat(1 / 24.0), left, series);
  series = addProduct(f32x4.splat(1 / 6.0), left, series);
  series = addProduct(f32x4.splat(0.5), left, series);
  series = addProduct(f32x4.splat(1), left, series);
  series = addProduct(f32x4.splat(1), left, series);
  return i32x4.add(series, i32x4.shl(i32x4.trunc_sat_f32x4_s(twos), 23));
}

/** The input is the gates, then as many values. */
export function swiglu(input: usize, bytes: usize, output: usize): void {
  for (let at: usize = 0; at < bytes; at += VECTOR_BYTES) {
    const gates = v128.load(input + at);
    const silu = f32x4.div(gates, f32x4.add(f32x4.splat(1), exponential(f32x4.neg(gates))));
    v128.store(output + at, f32x4.mul(silu, v128.load(input + bytes + at)));
  }
}

/**
 * One head of one token attends over `length` positions, each found through the page table.
 * `keys` and `values` are this head's in slot 0. It leaves each position's weight in `weights`.
 */
export function attention(
  query: usize,
  headBytes: usize,
  keys: usize,
  values: usize,
  slotBytes: usize,
  table: usize,
  pageTokens: u32,
  length: u32,
  weights: usize,
  output: usize,
): void {
  const scale: f32 = 1 / sqrt<f32>(f32(headBytes / 4));
  let highest = f32.NEGATIVE_INFINITY;
  for (let position: u32 = 0; position < length; position++) {
    const score = scale * dot(query, keys + slotBytes * slotAt(table, position, pageTokens), headBytes);
    store<f32>(weights + 4 * position, score);
    if (score > highest) highest = score;
  }
  for (let at = weights; at < weights + 4 * length; at += VECTOR_BYTES) {
    v128.store(at, exponential(f32x4.sub(v128.load(at), f32x4.splat(highest))));
  }
  let sum: f32 = 0;
  for (let position: u32 = 0; position < length; position++) sum += load<f32>(weights + 4 * position);
  for (let at: usize = 0; at < headBytes; at += VECTOR_BYTES) v128.store(output + at, f32x4.splat(0));
  for (let position: u32 = 0; position < length; position++) {
    const weight = load<f32>(weights + 4 * position) / sum;
    store<f32>(weights + 4 * position, weight);
    // Tiny products are slow on most processors, and change nothing.
    if (weight > 1e-20) addScaled(output, values + slotBytes * slotAt(table, position, pageTokens), headBytes, weight);
  }
}

/** Pages hold a power of two of slots. */
function slotAt(table: usize, position: u32, pageTokens: u32): u32 {
  return load<u32>(table + 4 * (position >> ctz(pageTokens))) * pageTokens + (position & (pageTokens - 1));
}
