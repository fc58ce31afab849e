// The floor: reads every byte of the keys, and does no more with them than keeps the reads from being dropped.
// job: the rows to read, the rows that each thread reads.

@group(0) @binding(0) var<storage, read> job: array<u32>;
@group(0) @binding(1) var<storage, read> keys: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> results: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let end = min((id.x + 1u) * job[1], job[0]);
  var sum = vec4<u32>();
  for (var row = id.x * job[1]; row < end; row += 4u) {
    sum += keys[row] + keys[row + 1u] + keys[row + 2u] + keys[row + 3u];
  }
  results[id.x] = sum.x + sum.y + sum.z + sum.w;
}
