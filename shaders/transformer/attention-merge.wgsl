// Joins attention's splits, each by its share of the whole weight. A thread takes four numbers of one head.
// With CREDITED, it also adds a position's squared weights to its credit. That says where a token came from, and changes no token.

@group(1) @binding(1) var<storage, read> splits: array<vec4f>;
@group(1) @binding(2) var<storage, read> kept_scores: array<f32>;
@group(1) @binding(3) var<storage, read_write> output: array<vec4f>;

const FOURS = HEAD_SIZE / 4;

// Each head's highest score, and its total weight against that.
var<workgroup> wholes: array<vec2f, HEADS>;

fn split_at(row: u32, split: u32, head: u32) -> u32 {
  return ((row * job[7] + split) * HEADS + head) * (FOURS + 1);
}

fn weight_of(score: f32, whole: vec2f) -> f32 {
  return exp(max(score - whole.x, -80)) / whole.y;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  for (var head = thread; head < HEADS; head += GROUP_SIZE) {
    var whole = splits[split_at(id.y, 0, head) + FOURS].xy;
    for (var split = 1u; split < job[7]; split++) {
      let part = splits[split_at(id.y, split, head) + FOURS].xy;
      let highest = max(whole.x, part.x);
      whole = vec2f(highest, dot(vec2f(whole.y, part.y), exp(max(vec2f(whole.x, part.x) - highest, vec2f(-80)))));
    }
    wholes[head] = whole;
  }
  workgroupBarrier();

  if id.x < HEADS * FOURS {
    let head = id.x / FOURS;
    var sum = vec4f();
    for (var split = 0u; split < job[7]; split++) {
      let at = split_at(id.y, split, head);
      sum += weight_of(splits[at + FOURS].x, wholes[head]) * splits[at + id.x % FOURS];
    }
    output[id.y * HEADS * FOURS + id.x] = sum;
  }

  let token = token_at(id.y);
  if CREDITED == 0 || !token.predicts || id.x > token.position { return; }
  let credit = &results[job[0] + token.credit + id.x];
  var sum = bitcast<f32>(atomicLoad(credit));
  for (var head = 0u; head < HEADS; head++) {
    let weight = weight_of(kept_scores[token.scores + head * (token.position + 1) + id.x], wholes[head]);
    sum += weight * weight;
  }
  atomicStore(credit, bitcast<u32>(sum));
}
