// Rotates queries and keys by their position, and writes keys and values through the page table.
// A thread takes one pair of numbers. A key is stored rotated, so a stale one keeps its owner's position.

@group(1) @binding(2) var<storage, read_write> queries: array<f32>;
@group(1) @binding(3) var<storage, read_write> plane: array<f32>;

const HALF = HEAD_SIZE / 2;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let head = id.x / HALF;
  let pair = id.x % HALF;
  if head >= HEADS + 2 * KV_HEADS { return; }
  let index = head * HEAD_SIZE + pair;
  var point = vec2f(output_at(id.y, index), output_at(id.y, index + HALF));
  if head < HEADS + KV_HEADS {
    let cosine = number_at(job[4] + id.y * HEAD_SIZE + pair);
    let sine = number_at(job[4] + id.y * HEAD_SIZE + HALF + pair);
    point = vec2f(point.x * cosine - point.y * sine, point.y * cosine + point.x * sine);
  }
  let token = token_at(id.y);
  if head < HEADS {
    queries[id.y * HEADS * HEAD_SIZE + index] = point.x;
    queries[id.y * HEADS * HEAD_SIZE + index + HALF] = point.y;
  } else if token.writes {
    let at = row_at(token.table, token.position, PAGE_TOKENS) * 2 * KV_HEADS * HEAD_SIZE + index - HEADS * HEAD_SIZE;
    plane[at] = point.x;
    plane[at + HALF] = point.y;
  }
}
