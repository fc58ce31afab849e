// Attention, part two: the best of the buckets' best slots. Its value is the next token. One workgroup a request.
// job: as in score.wgsl. The token and its position go in the two results before the request's buckets.

@group(1) @binding(1) var<storage, read> values: array<Row>;

// (rank without the offset, bucket reversed): the larger pair wins, so a tie goes to the earlier bucket.
var<workgroup> leaders: array<vec2<u32>, GROUP_SIZE>;

fn better(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
  return select(a, b, b.x > a.x || (b.x == a.x && b.y > a.y));
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
  let request = 1u + group.y * 4u;
  let buckets = (job[request] + BUCKET_TOKENS - 1u) / BUCKET_TOKENS;
  let ranks = job[0] + job[request + 3u];

  var leader = vec2<u32>();
  for (var bucket = thread; bucket < buckets; bucket += GROUP_SIZE) {
    leader = better(leader, vec2(atomicLoad(&results[ranks + bucket]) >> OFFSET_BITS, ~bucket));
  }
  leaders[thread] = leader;
  workgroupBarrier();
  if (thread != 0u) {
    return;
  }

  for (var other = 1u; other < min(buckets, GROUP_SIZE); other++) {
    leader = better(leader, leaders[other]);
  }
  let bucket = ~leader.y;
  let position = bucket * BUCKET_TOKENS + OFFSET_MASK - (atomicLoad(&results[ranks + bucket]) & OFFSET_MASK);
  atomicStore(&results[ranks - 2u], token_of(values[slot_at(job[request + 2u], position)]));
  atomicStore(&results[ranks - 1u], position);
}
