// Attention, part one: the best slot in each bucket of positions. One row of workgroups a request.
// It reads every page in the table, and has no way to know who wrote it.
// job: four words a request (length, cursor + 1, table, where its buckets start among the job's results).
//
// A team of threads takes a stretch of the sequence, and goes through it one slot each at a time.
// So neighbouring threads read neighbouring rows, and a team's loads make up whole cache lines.
//
// A rank packs, from the top: score, "after the cursor", and the offset in its bucket reversed.
// So the largest rank is the best score, and among equals the first slot after the cursor.

@group(1) @binding(1) var<storage, read> keys: array<Row>;
@group(1) @binding(2) var<storage, read> values: array<Row>;

// How many of a thread's slots lie in one page.
const PAGE_TURNS = max(1u, PAGE_TOKENS / TEAM_SIZE);

fn query_row(table: u32, tokens: u32, back: u32) -> Row {
  if (back > tokens) {
    return Row();
  }
  return values[value_at(table, tokens - back)];
}

// The exponent of that bit as a float, which measures quicker than `firstTrailingBit`.
fn lowest_bit(bits: u32) -> u32 {
  return ((bitcast<u32>(f32(i32(bits & (0u - bits)))) >> 23u) & 255u) - 127u;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let request = 1u + id.y * 4u;
  let tokens = job[request];
  let first = (id.x / TEAM_SIZE) * TEAM_SIZE * TURNS + id.x % TEAM_SIZE;
  if (first >= tokens) {
    return;
  }
  let after_cursor = job[request + 1u];
  let table = job[request + 2u];
  // Slots past the sequence length are stale in healthy requests too. They are never read: the last stands in for them.
  let last = tokens - 1u;

  // The newest row outranks the other three together, so only the slots that lead on it can win.
  // (Rows are all zero or free of zeros, so two dots differ by 2 or more.)
  let newest = query_row(table, tokens, 1u);
  var leading_dot = -17;
  // A copy usually goes on from the cursor. Unless each page's own best is wanted, a slot must at least match that one.
  if (BUCKET_TOKENS > PAGE_TOKENS) {
    leading_dot = row_dot(keys[key_at(table, min(after_cursor, last))], newest);
  }
  var leaders = 0u;
  var bit = 1u;
  for (var turn = 0u; turn < TURNS; turn += PAGE_TURNS) {
    let position = min(first + turn * TEAM_SIZE, last);
    let key = key_at(table, position);
    for (var ahead = 0u; ahead < PAGE_TURNS * TEAM_SIZE; ahead += TEAM_SIZE) {
      let newest_dot = row_dot(keys[key + min(ahead, last - position)], newest);
      leaders = select(leaders, 0u, newest_dot > leading_dot) | select(0u, bit, newest_dot >= leading_dot);
      leading_dot = max(leading_dot, newest_dot);
      bit += bit;
    }
  }
  if (leaders == 0u) {
    return;
  }

  let second = query_row(table, tokens, 2u);
  let third = query_row(table, tokens, 3u);
  let oldest = query_row(table, tokens, 4u);
  var best = 0u;
  for (; leaders != 0u; leaders &= leaders - 1u) {
    let position = min(first + lowest_bit(leaders) * TEAM_SIZE, last);
    let key = key_at(table, position);
    let score = NEWEST_WEIGHT * leading_dot + SECOND_WEIGHT * row_dot(keys[key + PAGE_TOKENS], second)
      + THIRD_WEIGHT * row_dot(keys[key + 2u * PAGE_TOKENS], third)
      + OLDEST_WEIGHT * row_dot(keys[key + 3u * PAGE_TOKENS], oldest);
    let lead = u32(score + MAX_SCORE) * 2u + u32(position >= after_cursor);
    best = max(best, lead * (OFFSET_MASK + 1u) + OFFSET_MASK - (position & (BUCKET_TOKENS - 1u)));
  }
  atomicMax(&results[job[0] + job[request + 3u] + first / BUCKET_TOKENS], best);
}
