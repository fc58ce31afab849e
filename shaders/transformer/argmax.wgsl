// Each thread finds the best token in its own stretch of the vocabulary, and the host takes the best of those.
// A row's results are each stretch's score, then each stretch's token.

const STRETCH = (VOCABULARY + STRETCHES - 1) / STRETCHES;

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var best = min(id.x * STRETCH, VOCABULARY - 1);
  var highest = output_at(id.y, best);
  for (var token = best + 1; token < min(VOCABULARY, (id.x + 1) * STRETCH); token++) {
    let score = output_at(id.y, token);
    if score > highest {
      highest = score;
      best = token;
    }
  }
  let at = job[0] + 2 * STRETCHES * id.y + id.x;
  atomicStore(&results[at], bitcast<u32>(highest));
  atomicStore(&results[at + STRETCHES], best);
}
