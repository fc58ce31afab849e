// Copies whole pages from prefill's pool to decode's, unused slots and all: one thread a slot.
// job: the page count, the source pages, the target pages.

@group(0) @binding(1) var<storage, read> source_keys: array<Row>;
@group(0) @binding(2) var<storage, read> source_values: array<Row>;
@group(0) @binding(3) var<storage, read_write> target_keys: array<Row>;
@group(0) @binding(4) var<storage, read_write> target_values: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let pages = job[0];
  if (id.x >= pages * PAGE_TOKENS) {
    return;
  }
  let source_slot = slot_at(1u, id.x);
  let target_slot = slot_at(1u + pages, id.x);
  for (var row = 0u; row < KEY_ROWS; row++) {
    target_keys[target_slot * KEY_ROWS + row] = source_keys[source_slot * KEY_ROWS + row];
  }
  target_values[target_slot] = source_values[source_slot];
}
