// SwiGLU: each gate opens on its value.

@group(1) @binding(2) var<storage, read_write> input: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= INNER { return; }
  let gate = output_at(id.y, id.x);
  input[id.y * INNER + id.x] = gate / (1 + exp(clamp(-gate, -80, 80))) * output_at(id.y, INNER + id.x);
}
