// For a kernel that reads a matrix's result one number at a time.

@group(1) @binding(1) var<storage, read> parts: array<f32>;

fn output_at(row: u32, index: u32) -> f32 {
  var sum = 0.0;
  for (var slice = 0u; slice < SLICES; slice++) { sum += parts[(row * SLICES + slice) * OUTPUTS + index]; }
  return sum;
}
