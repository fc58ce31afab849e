// Adler-32 over whole pages, in parallel: one thread a slot. The host adds up the pages' parts.
// job: the slots, the table.
//
// Adler's first sum is that of the bytes. Its second counts each byte once for itself and once for every byte after it.

@group(0) @binding(1) var<storage, read> keys: array<Row>;
@group(0) @binding(2) var<storage, read> values: array<Row>;
@group(0) @binding(3) var<storage, read_write> parts: array<atomic<u32>>;

fn add_row(start: vec2<u32>, row: Row) -> vec2<u32> {
  var sums = start;
  for (var word = 0u; word < 4u; word++) {
    let bytes = (Row(row[word]) >> Row(0u, 8u, 16u, 24u)) & Row(255u);
    sums.y += 4u * sums.x + dot(bytes, Row(4u, 3u, 2u, 1u));
    sums.x += dot(bytes, Row(1u));
  }
  return sums;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  if (id.x >= job[0]) {
    return;
  }
  let slot = slot_at(job[1], id.x);
  var sums = vec2<u32>();
  for (var row = 0u; row < KEY_ROWS; row++) {
    sums = add_row(sums, keys[slot * KEY_ROWS + row]);
  }
  sums = add_row(sums, values[slot]);

  let bytes_after = ((job[0] - 1u - id.x) * (KEY_ROWS + 1u) * 16u) % ADLER_MODULUS;
  let page = id.x / PAGE_TOKENS;
  atomicAdd(&parts[page * 2u], sums.x);
  atomicAdd(&parts[page * 2u + 1u], (sums.y + sums.x * bytes_after) % ADLER_MODULUS);
}
