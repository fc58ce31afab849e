// Each thread finds the best of every CANDIDATES-th token of the vocabulary, and the host takes the best of those.
// A row's results are each thread's score, then each thread's token.

@group(1) @binding(1) var<storage, read> logits: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var best = min(id.x, VOCABULARY - 1);
  var highest = logits[id.y * LOGITS + best];
  for (var token = id.x + CANDIDATES; token < VOCABULARY; token += CANDIDATES) {
    let score = logits[id.y * LOGITS + token];
    best = select(best, token, score > highest);
    highest = select(highest, score, score > highest);
  }
  let at = job[0] + 2 * CANDIDATES * id.y + id.x;
  atomicStore(&results[at], bitcast<u32>(highest));
  atomicStore(&results[at + CANDIDATES], best);
}
