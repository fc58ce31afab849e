// SwiGLU: each of a tile's four gates opens on its value.

@group(1) @binding(4) var<storage, read_write> output: array<vec4f>;

fn finish(row: u32, tile: u32, sums: mat2x4f) {
  if 8 * tile >= OUTPUTS { return; }
  let gates = sums[0];
  output[row * (OUTPUTS / 8) + tile] = gates / (1 + exp(clamp(-gates, vec4f(-80), vec4f(80)))) * sums[1];
}
