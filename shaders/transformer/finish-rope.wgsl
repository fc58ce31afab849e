// Rotates a tile's four pairs by their position, and writes keys and values through the page table.
// A key is stored rotated, so a stale one keeps its owner's position.

@group(1) @binding(4) var<storage, read_write> queries: array<f32>;
@group(1) @binding(5) var<storage, read_write> plane: array<f32>;

const HALF = HEAD_SIZE / 2;

fn finish(row: u32, tile: u32, sums: mat2x4f) {
  let token = token_at(row);
  let slot = row_at(token.table, token.position, PAGE_TOKENS);
  let points = transpose(sums);
  for (var lane = 0u; lane < 4 && 2 * (4 * tile + lane) < OUTPUTS; lane++) {
    let head = (4 * tile + lane) / HALF;
    let pair = (4 * tile + lane) % HALF;
    var point = points[lane];
    if head < HEADS + KV_HEADS {
      let cosine = number_at(job[4] + row * HEAD_SIZE + pair);
      let sine = number_at(job[4] + row * HEAD_SIZE + HALF + pair);
      point = vec2f(point.x * cosine - point.y * sine, point.y * cosine + point.x * sine);
    }
    if head < HEADS {
      let at = (row * HEADS + head) * HEAD_SIZE + pair;
      queries[at] = point.x;
      queries[at + HALF] = point.y;
    } else if token.writes {
      let at = (slot * 2 * KV_HEADS + head - HEADS) * HEAD_SIZE + pair;
      plane[at] = point.x;
      plane[at + HALF] = point.y;
    }
  }
}
