// Copies whole pages of one plane (keys, values, tags or canaries) from prefill to decode, unused slots and all.
// job: the pages in decode's pool, the pages to copy, the source table, the target table.

@group(0) @binding(1) var<storage, read> source_plane: array<Row>;
@group(0) @binding(2) var<storage, read_write> target_plane: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let rows_per_page = arrayLength(&target_plane) / job[0];
  let end = min((id.x + 1u) * ROWS_PER_THREAD, job[1] * rows_per_page);
  for (var row = id.x * ROWS_PER_THREAD; row < end; row++) {
    target_plane[row_at(job[3], row, rows_per_page)] = source_plane[row_at(job[2], row, rows_per_page)];
  }
}
