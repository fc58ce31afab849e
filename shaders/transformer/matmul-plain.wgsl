// Rows times a matrix on a software adapter, where a barrier costs more than all the arithmetic. No real GPU runs this.
// A thread goes through all the inputs for four tiles of one row, or with BY_ROWS, for one tile of four rows.
// The matrix lies as it does for the CPU: see src/models/transformer/matrix.ts.

struct Weights { a: mat2x4f, b: mat2x4f, c: mat2x4f, d: mat2x4f }

fn weights_from(first: u32) -> Weights {
  return Weights(eight_at(first), eight_at(first + 1), eight_at(first + 2), eight_at(first + 3));
}

fn plus_product(sums: mat2x4f, weights: Weights, x: vec4f) -> mat2x4f {
  return sums + weights.a * x.x + weights.b * x.y + weights.c * x.z + weights.d * x.w;
}

// The same, with each weight used as soon as it is loaded, as few fit in the registers.
fn plus_product_from(sums: mat2x4f, first: u32, x: vec4f) -> mat2x4f {
  return sums + eight_at(first) * x.x + eight_at(first + 1) * x.y + eight_at(first + 2) * x.z + eight_at(first + 3) * x.w;
}

@compute @workgroup_size(PLAIN_THREADS)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u) {
  const EACH = vec4u(0, 1, 2, 3);
  let tiles = select(4 * id.x + EACH, vec4u(id.x), BY_ROWS != 0);
  let rows = select(vec4u(group.y), 4 * group.y + EACH, BY_ROWS != 0);
  if tiles.x >= TILES { return; }
  let known = min(rows, vec4u(row_count() - 1));
  let inputs = vec4u(input_of(known.x), input_of(known.y), input_of(known.z), input_of(known.w));
  var a: mat2x4f; var b: mat2x4f; var c: mat2x4f; var d: mat2x4f;
  var squares = vec4f();
  var at = tiles.x * INPUTS;
  for (var four = 0u; four < FOURS; four++) {
    var gain = vec4f(1);
    if NORMED != 0 { gain = gains[four]; }
    if BY_ROWS != 0 {
      let x = mat4x4f(input[inputs.x + four], input[inputs.y + four], input[inputs.z + four], input[inputs.w + four]);
      if NORMED != 0 { squares += vec4f(dot(x[0], x[0]), dot(x[1], x[1]), dot(x[2], x[2]), dot(x[3], x[3])); }
      let weights = weights_from(at);
      a = plus_product(a, weights, gain * x[0]);
      b = plus_product(b, weights, gain * x[1]);
      c = plus_product(c, weights, gain * x[2]);
      d = plus_product(d, weights, gain * x[3]);
    } else {
      let x = input[inputs.x + four];
      if NORMED != 0 { squares += dot(x, x); }
      let gained = gain * x;
      a = plus_product_from(a, at, gained);
      b = plus_product_from(b, at + INPUTS, gained);
      c = plus_product_from(c, at + 2 * INPUTS, gained);
      d = plus_product_from(d, at + 3 * INPUTS, gained);
    }
    at += 4;
  }
  let sums = array(a, b, c, d);
  for (var each = 0; each < 4; each++) { finish_tile(rows[each], tiles[each], sums[each], squares[each]); }
}
