// Scores one head's query against one position's key, found through the page table.
// Nothing here knows who wrote that slot.

@group(1) @binding(1) var<storage, read> queries: array<vec4f>;
@group(1) @binding(2) var<storage, read_write> scores: array<f32>;
@group(1) @binding(3) var<storage, read> plane: array<vec4f>;

const FOURS = HEAD_SIZE / 4;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let token = token_at(id.y / HEADS);
  let head = id.y % HEADS;
  if id.x > token.position { return; }
  let key = (row_at(token.table, id.x, PAGE_TOKENS) * 2 * KV_HEADS + head / (HEADS / KV_HEADS)) * FOURS;
  var sums = vec4f();
  for (var at = 0u; at < FOURS; at++) { sums += queries[id.y * FOURS + at] * plane[key + at]; }
  scores[token.scores + head * (token.position + 1) + id.x] = dot(sums, vec4f(1)) / sqrt(f32(HEAD_SIZE));
}
