// Checks page tags or canaries through a page table: one thread a mark, one row of workgroups a request.
// job: three words a request (marks, table, expected). Its result is 1 if any mark is wrong.
//
// Every tag must be the expected one. A canary is (position, token, hash): each must follow from the one before,
// and the last hash must be that of the request's own tokens, which then vouches for them all.

@group(1) @binding(1) var<storage, read> marks: array<Row>;

fn chain(before: u32, position: u32, token: u32) -> u32 {
  let mixed = (before ^ token) * 0x9e3779b1u + position + 1u;
  return (mixed ^ (mixed >> 15u)) * 0x85ebca6bu;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let request = 1u + id.y * 3u;
  let count = job[request];
  if (id.x >= count) {
    return;
  }
  let table = job[request + 1u];
  let expected = job[request + 2u];
  let mark = marks[row_at(table, id.x, PAGE_ROWS)];

  var sound = mark.x == expected;
  if (CANARIES == 1u) {
    var before = 0u;
    if (id.x > 0u) {
      before = marks[row_at(table, id.x - 1u, PAGE_ROWS)].z;
    }
    sound = mark.x == id.x && mark.z == chain(before, id.x, mark.y) && (id.x + 1u < count || mark.z == expected);
  }
  if (!sound) {
    atomicStore(&results[job[0] + id.y], 1u);
  }
}
