// Attention, part two: the value of each bucket's best slot, which is that bucket's offer for the next token.
// One thread a bucket, one row of workgroups a request. The host takes the offer with the best rank.
// job: as in attention-scores.wgsl. A request's tokens go in the results after its ranks.

@group(1) @binding(1) var<storage, read> values: array<Row>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let request = 1u + id.y * 4u;
  let buckets = (job[request] + BUCKET_TOKENS - 1u) / BUCKET_TOKENS;
  if (id.x >= buckets) {
    return;
  }
  let ranks = job[0] + job[request + 3u];
  let rank = atomicLoad(&results[ranks + id.x]);
  // No slot of this bucket was a candidate.
  if (rank == 0u) {
    return;
  }
  let position = id.x * BUCKET_TOKENS + OFFSET_MASK - (rank & OFFSET_MASK);
  atomicStore(&results[ranks + buckets + id.x], token_of(values[value_at(job[request + 2u], position)]));
}
