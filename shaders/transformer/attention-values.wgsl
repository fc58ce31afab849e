// Adds up the values behind the page table, each by its weight. A thread takes four numbers of one head.

@group(1) @binding(1) var<storage, read> weights: array<f32>;
@group(1) @binding(2) var<storage, read_write> input: array<vec4f>;
@group(1) @binding(3) var<storage, read> plane: array<vec4f>;

const FOURS = HEAD_SIZE / 4;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let head = id.x / FOURS;
  if head >= HEADS { return; }
  let token = token_at(id.y);
  let first = token.scores + head * (token.position + 1);
  let in_slot = (KV_HEADS + head / (HEADS / KV_HEADS)) * FOURS + id.x % FOURS;
  var sum = vec4f();
  for (var position = 0u; position <= token.position; position++) {
    let slot = row_at(token.table, position, PAGE_TOKENS);
    sum += weights[first + position] * plane[slot * 2 * KV_HEADS * FOURS + in_slot];
  }
  input[id.y * HEADS * FOURS + id.x] = sum;
}
