// Adds this layer's squared weights to a position's credit. It says where a token came from, and changes no token.

@group(1) @binding(1) var<storage, read> weights: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let token = token_at(job[job[2] + id.y]);
  if id.x > token.position { return; }
  let credit = &results[job[0] + token.credit + id.x];
  var sum = bitcast<f32>(atomicLoad(credit));
  for (var head = 0u; head < HEADS; head++) {
    let weight = weights[token.scores + head * (token.position + 1) + id.x];
    sum += weight * weight;
  }
  atomicStore(credit, bitcast<u32>(sum));
}
