// Attention in one pass, with a running softmax, through the page table. Nothing here knows who wrote a slot.
// A workgroup takes one split of one token's context, for up to four heads that share a key head: one in each lane of a vector.
// attention-merge.wgsl joins the splits.

@group(1) @binding(1) var<storage, read> queries: array<vec4f>;
// For each row, split and head: its weighted sum of values, and then its highest score and its total weight.
@group(1) @binding(2) var<storage, read_write> splits: array<vec4f>;
// Kept only for a token that predicts, and only for its credit.
@group(1) @binding(3) var<storage, read_write> kept_scores: array<f32>;
@group(1) @binding(4) var<storage, read> plane: array<vec4f>;

const FOURS = HEAD_SIZE / 4;
const SHARING = HEADS / KV_HEADS;
const QUADS = (SHARING + 3) / 4;
// For the values, the threads form teams. Each takes every so many positions, and each member four numbers of the head.
const TEAMS = ATTENTION_THREADS / FOURS;
const NO_SCORE = -1e30;

// A column for each head. First the queries, and at the end each thread's sums.
var<workgroup> columns: array<mat4x4f, ATTENTION_THREADS>;
var<workgroup> scores: array<vec4f, ATTENTION_THREADS>;
var<workgroup> weights: array<vec4f, ATTENTION_THREADS>;
var<workgroup> keys_at: array<u32, ATTENTION_THREADS>;

@compute @workgroup_size(ATTENTION_THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let row = group.y;
  let token = token_at(row);
  let length = token.position + 1;
  let split = group.x / (KV_HEADS * QUADS);
  let kv_head = group.x / QUADS % KV_HEADS;
  let first_head = kv_head * SHARING + 4 * (group.x % QUADS);
  let heads = min(4, (kv_head + 1) * SHARING - first_head);
  let span = (length + job[7] * ATTENTION_THREADS - 1) / (job[7] * ATTENTION_THREADS) * ATTENTION_THREADS;
  let end = min(length, (split + 1) * span);

  if thread < FOURS {
    let at = (row * HEADS + first_head + min(vec4u(0, 1, 2, 3), vec4u(heads - 1))) * FOURS + thread;
    columns[thread] = mat4x4f(queries[at.x], queries[at.y], queries[at.z], queries[at.w]) * inverseSqrt(f32(HEAD_SIZE));
  }
  workgroupBarrier();

  let team = thread / FOURS;
  let in_value = KV_HEADS * FOURS + thread % FOURS;
  var highest = vec4f(NO_SCORE);
  var total = vec4f();
  var sums: mat4x4f;
  for (var first = split * span; first < end; first += ATTENTION_THREADS) {
    let count = min(ATTENTION_THREADS, end - first);
    var score = vec4f();
    if thread < count {
      let key = (row_at(token.table, first + thread, PAGE_TOKENS) * 2 * KV_HEADS + kv_head) * FOURS;
      for (var at = 0u; at < FOURS; at++) { score += plane[key + at] * columns[at]; }
      scores[thread] = score;
      keys_at[thread] = key;
      if token.predicts {
        for (var lane = 0u; lane < heads; lane++) {
          kept_scores[token.scores + (first_head + lane) * length + first + thread] = score[lane];
        }
      }
    }
    workgroupBarrier();
    let before = highest;
    for (var at = 0u; at < count; at++) { highest = max(highest, scores[at]); }
    weights[thread] = exp(clamp(score - highest, vec4f(-80), vec4f()));
    // What was added up so far was weighed against a lower score.
    let shrink = exp(max(before - highest, vec4f(-80)));
    total *= shrink;
    sums = mat4x4f(sums[0] * shrink.x, sums[1] * shrink.y, sums[2] * shrink.z, sums[3] * shrink.w);
    workgroupBarrier();
    for (var at = team; at < count && team < TEAMS; at += TEAMS) {
      let value = plane[keys_at[at] + in_value];
      let weight = weights[at];
      total += weight;
      sums += mat4x4f(value * weight.x, value * weight.y, value * weight.z, value * weight.w);
    }
    workgroupBarrier();
  }

  columns[thread] = sums;
  weights[thread] = total;
  workgroupBarrier();
  if team > 0 { return; }
  for (var other = 1u; other < TEAMS; other++) {
    sums += columns[thread + other * FOURS];
    total += weights[thread + other * FOURS];
  }
  for (var lane = 0u; lane < heads; lane++) {
    let at = ((row * job[7] + split) * HEADS + first_head + lane) * (FOURS + 1);
    splits[at + thread] = sums[lane];
    if thread == 0 { splits[at + FOURS] = vec4f(highest[lane], total[lane], 0, 0); }
  }
}
