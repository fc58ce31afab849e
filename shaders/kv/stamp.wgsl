// Writes page tags or canaries through page tables: one thread a mark, one row of workgroups a request.
// job: four words a request (the first mark, how many, the table, where in the job their rows are).

@group(1) @binding(1) var<storage, read_write> marks: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let request = 1u + id.y * 4u;
  if (id.x >= job[request + 1u]) {
    return;
  }
  let row = job[request + 3u] + id.x * 4u;
  marks[row_at(job[request + 2u], job[request] + id.x, PAGE_ROWS)] = Row(job[row], job[row + 1u], job[row + 2u], job[row + 3u]);
}
