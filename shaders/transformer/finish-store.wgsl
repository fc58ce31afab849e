// Stores a product, or with ADDS, adds it to the residual.

@group(1) @binding(4) var<storage, read_write> output: array<vec4f>;

fn finish(row: u32, tile: u32, sums: mat2x4f) {
  for (var half = 0u; half < 2 && 8 * tile + 4 * half < OUTPUTS; half++) {
    let at = row * (OUTPUTS / 4) + 2 * tile + half;
    var sum = select(sums[0], sums[1], half == 1);
    if ADDS != 0 { sum += output[at]; }
    output[at] = sum;
  }
}
