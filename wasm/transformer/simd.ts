export const VECTOR_BYTES: usize = 16;
/** A tile is eight numbers, in two vectors. */
export const TILE_BYTES: usize = 32;

/** Never a fused multiply-add, which machines round differently. */
export function addProduct(sum: v128, a: v128, b: v128): v128 {
  return f32x4.add(sum, f32x4.mul(a, b));
}

export function storeTile(at: usize, first: v128, last: v128): void {
  v128.store(at, first);
  v128.store(at, last, 16);
}

/**
 * The inner loop of prefill and of attention's scores. A panel has one tile for each number of a row.
 * For each of four rows it stores one tile: the sum of the panel's tiles, each times that number. Eight sums fill the registers.
 */
export function panelTimesFour(
  panel: usize,
  rowBytes: usize,
  row0: usize,
  row1: usize,
  row2: usize,
  row3: usize,
  sums: usize,
): void {
  let a = f32x4.splat(0);
  let b = a;
  let c = a;
  let d = a;
  let e = a;
  let f = a;
  let g = a;
  let h = a;
  // Not unrolled: V8 would hoist the loads, and run out of registers.
  for (let at: usize = 0; at < rowBytes; at += 4, panel += TILE_BYTES) {
    const first = v128.load(panel);
    const last = v128.load(panel, 16);
    let x = v128.load32_splat(row0 + at);
    a = addProduct(a, x, first);
    b = addProduct(b, x, last);
    x = v128.load32_splat(row1 + at);
    c = addProduct(c, x, first);
    d = addProduct(d, x, last);
    x = v128.load32_splat(row2 + at);
    e = addProduct(e, x, first);
    f = addProduct(f, x, last);
    x = v128.load32_splat(row3 + at);
    g = addProduct(g, x, first);
    h = addProduct(h, x, last);
  }
  storeTile(sums, a, b);
  storeTile(sums + TILE_BYTES, c, d);
  storeTile(sums + 2 * TILE_BYTES, e, f);
  storeTile(sums + 3 * TILE_BYTES, g, h);
}

/** e to the x, as a power of two times a short series in what is left. It is right to about one part in ten million. */
export function exponential(unbounded: v128): v128 {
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
