// One row times a matrix, for decode. It reads each weight once, so all that counts is keeping many reads under way.
// A team of TEAM_SIZE threads takes one tile, and each a share of the inputs. So even a small matrix fills a GPU.

struct Share { sums: mat2x4f, squares: f32 }
var<workgroup> shares: array<Share, GROUP_SIZE>;

// Adds up `count` shares that lie `step` apart.
fn total_of(first: u32, step: u32, count: u32) -> Share {
  var total = shares[first];
  for (var at = first + step; at < first + step * count; at += step) {
    total.sums += shares[at].sums;
    total.squares += shares[at].squares;
  }
  return total;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = id.x / TEAM_SIZE;
  let member = id.x % TEAM_SIZE;
  let own_tile = min(tile, TILES - 1);
  let row = input_of(id.y);
  var sums: mat2x4f;
  var squares = 0.0;
  for (var four = member; four < FOURS; four += TEAM_SIZE) {
    var x = input[row + four];
    if NORMED != 0 {
      squares += dot(x, x);
      x *= gains[four];
    }
    sums += weights_at(own_tile, four, 0) * x.x + weights_at(own_tile, four, 1) * x.y
      + weights_at(own_tile, four, 2) * x.z + weights_at(own_tile, four, 3) * x.w;
  }
  shares[thread] = Share(sums, squares);
  workgroupBarrier();
  // In two rounds, so that no thread adds up more than eight.
  const LEADERS = min(TEAM_SIZE, 8);
  if TEAM_SIZE > LEADERS {
    if member < LEADERS { shares[thread] = total_of(thread, LEADERS, TEAM_SIZE / LEADERS); }
    workgroupBarrier();
  }
  if member == 0 {
    let total = total_of(thread, 1, LEADERS);
    finish_tile(id.y, tile, total.sums, total.squares);
  }
}
