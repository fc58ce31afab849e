// Adds a matrix's result to the residual, and normalises that as the next matrix's input. A workgroup takes a row.
// With no SLICES, the residual starts as the embedding. With PREDICTING, only those rows go on.

@group(1) @binding(1) var<storage, read> gains: array<vec4f>;
@group(1) @binding(2) var<storage, read> parts: array<vec4f>;
@group(1) @binding(3) var<storage, read_write> residual: array<vec4f>;
@group(1) @binding(4) var<storage, read_write> input: array<vec4f>;

const FOURS = HIDDEN / 4;
// Few, so that each can add up all the others' sums.
const THREADS = 32;
var<workgroup> squares: array<f32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  var row = group.y;
  if PREDICTING != 0 { row = job[job[2] + group.y]; }
  var own = 0.0;
  for (var at = thread; at < FOURS; at += THREADS) {
    var sum = vec4f();
    if SLICES == 0 {
      let word = job[3] + 4 * (row * FOURS + at);
      sum = vec4f(number_at(word), number_at(word + 1), number_at(word + 2), number_at(word + 3));
    } else {
      for (var slice = 0u; slice < SLICES; slice++) { sum += parts[(row * SLICES + slice) * (OUTPUTS / 4) + at]; }
      sum += residual[row * FOURS + at];
    }
    residual[row * FOURS + at] = sum;
    own += dot(sum, sum);
  }
  squares[thread] = own;
  workgroupBarrier();
  var total = 0.0;
  for (var other = 0u; other < THREADS; other++) { total += squares[other]; }
  let scale = 1.0 / sqrt(total / HIDDEN + EPSILON);
  for (var at = thread; at < FOURS; at += THREADS) {
    input[group.y * FOURS + at] = gains[at] * (residual[row * FOURS + at] * scale);
  }
}
