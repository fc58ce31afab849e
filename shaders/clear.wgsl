// Sets whole pages to zero: one thread a slot.
// job: the page count, the pages.

@group(0) @binding(1) var<storage, read_write> keys: array<Row>;
@group(0) @binding(2) var<storage, read_write> values: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x >= job[0] * PAGE_TOKENS) {
    return;
  }
  let slot = slot_at(1u, id.x);
  for (var row = 0u; row < KEY_ROWS; row++) {
    keys[slot * KEY_ROWS + row] = Row();
  }
  values[slot] = Row();
}
