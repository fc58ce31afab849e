// Writes page tags or canaries through a page table: one thread a mark.
// job: marks in a page, the first mark, how many, the table, their rows.

@group(0) @binding(1) var<storage, read_write> marks: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x >= job[2]) {
    return;
  }
  let row = job[4] + id.x * 4u;
  marks[row_at(job[3], job[1] + id.x, job[0])] = Row(job[row], job[row + 1u], job[row + 2u], job[row + 3u]);
}
