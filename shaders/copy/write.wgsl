// Writes keys and values for spans of tokens: one thread a token, one row of workgroups a span.
// job: four words a span (position, count, table, tokens), where the last two are offsets into job.

@group(0) @binding(1) var<storage, read_write> keys: array<Row>;
@group(0) @binding(2) var<storage, read_write> values: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let span = id.y * 4u;
  if (id.x >= job[span + 1u]) {
    return;
  }
  let position = job[span] + id.x;
  let table = job[span + 2u];
  let token = job[span + 3u] + id.x;
  let slot = slot_at(table, position);

  for (var back = 1u; back <= KEY_ROWS; back++) {
    var row = Row();
    if (back <= id.x) {
      // Another thread is writing that value now, so work it out again.
      row = code_of(job[token - back]);
    } else if (back <= position) {
      row = values[slot_at(table, position - back)];
    }
    keys[slot * KEY_ROWS + back - 1u] = row;
  }
  values[slot] = code_of(job[token]);
}
