// Sets whole pages of one plane to zero.
// job: the pages in the pool, the pages to clear, their table.

@group(0) @binding(1) var<storage, read_write> plane: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let rows_per_page = arrayLength(&plane) / job[0];
  let end = min((id.x + 1u) * ROWS_PER_THREAD, job[1] * rows_per_page);
  for (var row = id.x * ROWS_PER_THREAD; row < end; row++) {
    plane[row_at(job[2], row, rows_per_page)] = Row();
  }
}
