// Attention, part two: the best of the pages' best slots. Its value is the next token. One workgroup a request.
// job: as in score.wgsl. The token and its position go in the two words before the request's pages in results.

@group(0) @binding(1) var<storage, read> values: array<Row>;
@group(0) @binding(2) var<storage, read_write> results: array<u32>;

// (rank without the offset, page index reversed): the larger pair wins, so a tie goes to the earlier page.
var<workgroup> leaders: array<vec2<u32>, GROUP_SIZE>;

fn better(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return select(a, b, b.x > a.x || (b.x == a.x && b.y > a.y));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let request = group.y * 4u;
  let pages = (job[request] + PAGE_TOKENS - 1u) / PAGE_TOKENS;
  let ranks = job[request + 3u];

  var leader = vec2<u32>();
  for (var page = thread; page < pages; page += GROUP_SIZE) {
    leader = better(leader, vec2(results[ranks + page] >> 8u, ~page));
  }
  leaders[thread] = leader;
  workgroupBarrier();
  if (thread != 0u) {
    return;
  }

  for (var other = 1u; other < GROUP_SIZE; other++) {
    leader = better(leader, leaders[other]);
  }
  let page = ~leader.y;
  let position = page * PAGE_TOKENS + 255u - (results[ranks + page] & 255u);
  results[ranks - 2u] = token_of(values[slot_at(job[request + 2u], position)]);
  results[ranks - 1u] = position;
}
