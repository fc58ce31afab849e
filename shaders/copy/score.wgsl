// Attention, part one: the best slot of each page. One thread a strip of slots, one row of workgroups a request.
// It reads every page in the table, and has no way to know who wrote it.
// job: four words a request (length, cursor + 1, table, where its pages start in results).
//
// A rank packs, from the top: score, "after the cursor", and the offset in the page reversed.
// So the largest rank is the best score, and among equals the first slot after the cursor.

@group(0) @binding(1) var<storage, read> keys: array<Row>;
@group(0) @binding(2) var<storage, read> values: array<Row>;
@group(0) @binding(3) var<storage, read_write> results: array<atomic<u32>>;

fn query_row(table: u32, tokens: u32, back: u32) -> Row {
  if (back > tokens) {
    return Row();
  }
  return values[slot_at(table, tokens - back)];
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
  let request = id.y * 4u;
  let tokens = job[request];
  let first = id.x * STRIP_TOKENS;
  if (first >= tokens) {
    return;
  }
  let after_cursor = job[request + 1u];
  let table = job[request + 2u];
  let first_key = slot_at(table, first) * KEY_ROWS;

  // The newest row outranks the other three together, so only the slots that lead on it can win.
  // (Rows are all zero or free of zeros, so two dots differ by 2 or more.)
  // Slots past the sequence length are stale in healthy requests too. They are never read.
  let newest = query_row(table, tokens, 1u);
  let slots = min(STRIP_TOKENS, tokens - first);
  var leading_dot = -17;
  var leaders = 0u;
  for (var slot = 0u; slot < slots; slot++) {
    let newest_dot = row_dot(keys[first_key + slot * KEY_ROWS], newest);
    leaders = select(leaders, 0u, newest_dot > leading_dot) | (u32(newest_dot >= leading_dot) << slot);
    leading_dot = max(leading_dot, newest_dot);
  }

  let second = query_row(table, tokens, 2u);
  let third = query_row(table, tokens, 3u);
  let oldest = query_row(table, tokens, 4u);
  var best = 0u;
  for (; leaders != 0u; leaders &= leaders - 1u) {
    let slot = firstTrailingBit(leaders);
    let key = first_key + slot * KEY_ROWS;
    let score = WEIGHTS.x * leading_dot + WEIGHTS.y * row_dot(keys[key + 1u], second)
      + WEIGHTS.z * row_dot(keys[key + 2u], third) + WEIGHTS.w * row_dot(keys[key + 3u], oldest);
    let position = first + slot;
    let tie_break = (u32(position >= after_cursor) << 8u) | (255u - position % PAGE_TOKENS);
    best = max(best, (u32(score + MAX_SCORE) << 9u) | tie_break);
  }
  atomicMax(&results[job[request + 3u] + first / PAGE_TOKENS], best);
}
