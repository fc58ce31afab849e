// One plane's part of an Adler-32 over whole pages. Each workgroup gives two sums, and the host adds them up.
// job: the pages, the table, the bytes of a page in all planes, and those of them that come after this plane's.
//
// Adler's first sum is that of the bytes. Its second counts each byte once for itself and once for every byte after it.

@group(1) @binding(1) var<storage, read> plane: array<Row>;

fn sums_of(row: Row) -> vec2<u32> {
  var sums = vec2<u32>();
  for (var word = 0u; word < 4u; word++) {
    let bytes = (Row(row[word]) >> Row(0u, 8u, 16u, 24u)) & Row(255u);
    sums.y += 4u * sums.x + dot(bytes, Row(4u, 3u, 2u, 1u));
    sums.x += dot(bytes, Row(1u));
  }
  return sums;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(
  @builtin(global_invocation_id) id: vec3<u32>,
  @builtin(workgroup_id) group: vec3<u32>,
  @builtin(num_workgroups) groups: vec3<u32>,
) {
  var total = vec2<u32>();
  for (var row = id.x; row < job[1] * PAGE_ROWS; row += groups.x * GROUP_SIZE) {
    let sums = sums_of(plane[row_at(job[2], row, PAGE_ROWS)]);
    let pages_after = (job[1] - 1u - row / PAGE_ROWS) % ADLER_MODULUS;
    let rest_of_page = (job[4] + (PAGE_ROWS - 1u - row % PAGE_ROWS) * 16u) % ADLER_MODULUS;
    let bytes_after = (pages_after * (job[3] % ADLER_MODULUS) + rest_of_page) % ADLER_MODULUS;
    total = (total + vec2(sums.x, sums.y + sums.x * bytes_after)) % ADLER_MODULUS;
  }
  atomicAdd(&results[job[0] + group.x * 2u], total.x);
  atomicAdd(&results[job[0] + group.x * 2u + 1u], total.y);
}
