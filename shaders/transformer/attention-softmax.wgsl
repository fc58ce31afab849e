// Turns one head's scores into weights that add up to one. A thread takes a head of a token.

@group(1) @binding(1) var<storage, read_write> scores: array<f32>;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  if id.x >= HEADS { return; }
  let token = token_at(id.y);
  let first = token.scores + id.x * (token.position + 1);
  let last = first + token.position;
  var highest = scores[first];
  for (var at = first; at <= last; at++) { highest = max(highest, scores[at]); }
  var sum = 0.0;
  for (var at = first; at <= last; at++) { sum += exp(max(scores[at] - highest, -80)); }
  for (var at = first; at <= last; at++) { scores[at] = exp(max(scores[at] - highest, -80)) / sum; }
}
