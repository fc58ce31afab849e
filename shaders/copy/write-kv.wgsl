// Writes keys and values for spans of tokens: one row of workgroups a span, whose threads stride through it.
// job: four words a span (position, count, table, where in the job its tokens are).

@group(1) @binding(1) var<storage, read_write> keys: array<Row>;
@group(1) @binding(2) var<storage, read_write> values: array<Row>;

// A value is also a row of the keys of the next four positions. Those inside the span get it now.
// `index` counts from the span's start, and wraps round for a position before it.
fn spread_to_keys(row: Row, table: u32, start: u32, count: u32, index: u32) {
  if (index + 1u < count) { keys[key_at(table, start + index + 1u)] = row; }
  if (index + 2u < count) { keys[key_at(table, start + index + 2u) + PAGE_TOKENS] = row; }
  if (index + 3u < count) { keys[key_at(table, start + index + 3u) + 2u * PAGE_TOKENS] = row; }
  if (index + 4u < count) { keys[key_at(table, start + index + 4u) + 3u * PAGE_TOKENS] = row; }
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  let span = 1u + id.y * 4u;
  let start = job[span];
  let count = job[span + 1u];
  let table = job[span + 2u];
  let tokens = job[span + 3u];

  // What came before the span is read from the pool, whatever stands there, and before its first value is written.
  for (var back = select(0u, 4u, id.x == 0u); back > 0u; back--) {
    var row = Row();
    if (back <= start) {
      row = values[value_at(table, start - back)];
    }
    spread_to_keys(row, table, start, count, 0u - back);
  }

  for (var index = id.x; index < count; index += groups.x * GROUP_SIZE) {
    let row = code_of(job[tokens + index]);
    values[value_at(table, start + index)] = row;
    spread_to_keys(row, table, start, count, index);
  }
}
