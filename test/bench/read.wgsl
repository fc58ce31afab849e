// The floor: reads every byte of the keys, and does no more with them than keeps the reads from being dropped.
// job: the slots to read.

@group(1) @binding(1) var<storage, read> newest_keys: array<Row>;
@group(1) @binding(2) var<storage, read> second_keys: array<Row>;
@group(1) @binding(3) var<storage, read> third_keys: array<Row>;
@group(1) @binding(4) var<storage, read> oldest_keys: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
  let first = (id.x / TEAM_SIZE) * TEAM_SIZE * TURNS + id.x % TEAM_SIZE;
  let end = min(first + TEAM_SIZE * TURNS, job[1]);
  var sum = Row();
  for (var slot = first; slot < end; slot += TEAM_SIZE) {
    sum += newest_keys[slot] + second_keys[slot] + third_keys[slot] + oldest_keys[slot];
  }
  atomicAdd(&results[job[0] + group.x], sum.x + sum.y + sum.z + sum.w);
}
