// Sets whole pages of one plane to zero.
// job: the pages to clear, then where in the job they are listed.

@group(1) @binding(1) var<storage, read_write> plane: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  for (var row = id.x; row < job[1] * PAGE_ROWS; row += groups.x * GROUP_SIZE) {
    plane[job[job[2] + row / PAGE_ROWS] * PAGE_ROWS + row % PAGE_ROWS] = Row();
  }
}
