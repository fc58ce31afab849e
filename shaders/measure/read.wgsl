// The floor: reads every byte of a buffer in order, and does no more with them than keeps the reads from being dropped.
// job: the rows to read.

@group(1) @binding(1) var<storage, read> rows: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(workgroup_id) group: vec3<u32>) {
  let first = (id.x / TEAM_SIZE) * TEAM_SIZE * TURNS * 4u + id.x % TEAM_SIZE;
  let end = min(first + TEAM_SIZE * TURNS * 4u, job[1]);
  var sum = Row();
  for (var row = first; row < end; row += 4u * TEAM_SIZE) {
    sum += rows[row] + rows[row + TEAM_SIZE] + rows[row + 2u * TEAM_SIZE] + rows[row + 3u * TEAM_SIZE];
  }
  atomicAdd(&results[job[0] + group.x], sum.x + sum.y + sum.z + sum.w);
}
