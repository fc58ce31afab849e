// Multiplies rows by a matrix, which src/models/transformer/matrix.ts lays out.
// A thread takes one tile of eight outputs, for one slice of the inputs and for TOKENS rows at once.
// Slices keep a GPU busy on a small matrix. Whoever reads `parts` adds them up, so no barrier is needed.

// With their lengths given, the bounds check on each load is against a constant.
@group(1) @binding(1) var<storage, read> matrix: array<vec4u, BLOCKS * INPUTS * TILES * WEIGHT_BYTES / 2>;
@group(1) @binding(2) var<storage, read> input: array<vec4f, PASS_TOKENS * FOURS>;
@group(1) @binding(3) var<storage, read_write> parts: array<mat2x4f>;

const TILES = 4;
const FOURS = INPUTS / 4;

fn tile_at(index: u32) -> mat2x4f {
  if WEIGHT_BYTES == 4 { return mat2x4f(bitcast<vec4f>(matrix[2 * index]), bitcast<vec4f>(matrix[2 * index + 1])); }
  let pairs = matrix[index];
  // A product, as SwiftShader shifts one lane at a time. Other compilers make a shift of it.
  return mat2x4f(bitcast<vec4f>(pairs * 0x10000), bitcast<vec4f>(pairs & vec4u(0xffff0000)));
}

struct Tiles { a: mat2x4f, b: mat2x4f, c: mat2x4f, d: mat2x4f }

fn plus_product(sums: mat2x4f, tiles: Tiles, x: vec4f) -> mat2x4f {
  return sums + tiles.a * x.x + tiles.b * x.y + tiles.c * x.z + tiles.d * x.w;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let slice = id.x / TILES % SLICES;
  let block = id.x / TILES / SLICES;
  if block >= BLOCKS { return; }
  let tile = id.x % TILES;
  let row = id.y * TOKENS;
  // Named one by one: an array would leave the registers.
  var s0: mat2x4f; var s1: mat2x4f; var s2: mat2x4f; var s3: mat2x4f;
  var s4: mat2x4f; var s5: mat2x4f; var s6: mat2x4f; var s7: mat2x4f;
  let start = slice * SLICE_FOURS;
  let end = row * FOURS + min(FOURS, start + SLICE_FOURS);
  var first = (block * INPUTS + 4 * start) * TILES + tile;
  for (var at = row * FOURS + start; at < end; at++) {
    let tiles = Tiles(tile_at(first), tile_at(first + TILES), tile_at(first + 2 * TILES), tile_at(first + 3 * TILES));
    first += 4 * TILES;
    s0 = plus_product(s0, tiles, input[at]);
    if TOKENS > 1 { s1 = plus_product(s1, tiles, input[at + FOURS]); }
    if TOKENS > 2 {
      s2 = plus_product(s2, tiles, input[at + 2 * FOURS]);
      s3 = plus_product(s3, tiles, input[at + 3 * FOURS]);
    }
    if TOKENS > 4 {
      s4 = plus_product(s4, tiles, input[at + 4 * FOURS]);
      s5 = plus_product(s5, tiles, input[at + 5 * FOURS]);
      s6 = plus_product(s6, tiles, input[at + 6 * FOURS]);
      s7 = plus_product(s7, tiles, input[at + 7 * FOURS]);
    }
  }
  const ROW_TILES = SLICES * OUTPUTS / 8;
  let to = row * ROW_TILES + slice * (OUTPUTS / 8) + (FIRST_BLOCK + block) * TILES + tile;
  parts[to] = s0;
  if TOKENS > 1 { parts[to + ROW_TILES] = s1; }
  if TOKENS > 2 {
    parts[to + 2 * ROW_TILES] = s2;
    parts[to + 3 * ROW_TILES] = s3;
  }
  if TOKENS > 4 {
    parts[to + 4 * ROW_TILES] = s4;
    parts[to + 5 * ROW_TILES] = s5;
    parts[to + 6 * ROW_TILES] = s6;
    parts[to + 7 * ROW_TILES] = s7;
  }
}
