// The residual starts as each token's embedding.

@group(1) @binding(1) var<storage, read_write> residual: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x < HIDDEN { residual[id.y * HIDDEN + id.x] = number_at(job[3] + id.y * HIDDEN + id.x); }
}
