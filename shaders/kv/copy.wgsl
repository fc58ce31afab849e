// Copies whole pages of one plane from one pool to another, unused slots and all.
// job: the pages to copy, then where in the job the source's and the target's are listed.

@group(1) @binding(1) var<storage, read> source_plane: array<Row>;
@group(1) @binding(2) var<storage, read_write> target_plane: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  for (var row = id.x; row < job[1] * PAGE_ROWS; row += groups.x * GROUP_SIZE) {
    let page = row / PAGE_ROWS;
    let offset = row % PAGE_ROWS;
    target_plane[job[job[3] + page] * PAGE_ROWS + offset] = source_plane[job[job[2] + page] * PAGE_ROWS + offset];
  }
}
