// What the kernels of the matrix product share. Each multiplies rows by a matrix, and hands a tile of eight sums to `finish`.
//
// With NORMED, the RMS norm comes free: a kernel applies the gains as it goes, and the row's scale to the finished sums.
// With PREDICTING, it takes only the rows that predict.

@group(1) @binding(1) var<storage, read> matrix: array<vec4u, TILES * INPUTS * WEIGHT_BYTES / 2>;
@group(1) @binding(2) var<storage, read> gains: array<vec4f, FOURS>;
@group(1) @binding(3) var<storage, read> input: array<vec4f, PASS_TOKENS * FOURS>;

const FOURS = INPUTS / 4;

// The eight weights that one tile has for one input. They lie by tile, then by the input's place in its group of four,
// then by that group. So neighbouring threads read neighbouring words.
fn weights_at(tile: u32, four: u32, place: u32) -> mat2x4f {
  return eight_at((4 * tile + place) * FOURS + four);
}

fn eight_at(index: u32) -> mat2x4f {
  if WEIGHT_BYTES == 4 { return mat2x4f(bitcast<vec4f>(matrix[2 * index]), bitcast<vec4f>(matrix[2 * index + 1])); }
  let pairs = matrix[index];
  // A product, as SwiftShader shifts one lane at a time. Other compilers make a shift of it.
  return mat2x4f(bitcast<vec4f>(pairs * 0x10000), bitcast<vec4f>(pairs & vec4u(0xffff0000)));
}

fn row_count() -> u32 {
  return job[select(5, 6, PREDICTING != 0)];
}

// Where a row begins in the input.
fn input_of(row: u32) -> u32 {
  if PREDICTING != 0 { return job[job[2] + row] * FOURS; }
  return row * FOURS;
}

fn finish_tile(row: u32, tile: u32, sums: mat2x4f, squares: f32) {
  if tile >= TILES || row >= row_count() { return; }
  var scale = 1.0;
  if NORMED != 0 { scale = 1 / sqrt(squares / INPUTS + EPSILON); }
  finish(row, FIRST_TILE + tile, sums * scale);
}
