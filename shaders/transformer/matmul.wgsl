// Many rows times a matrix, for prefill. A workgroup takes TILES_ACROSS tiles for ROWS_DOWN rows, and goes through the inputs in steps.
// Each step's weights and inputs are loaded once into the workgroup's memory. A thread keeps one tile's sums for two rows.

const STEP_FOURS = 8;
const THREADS = TILES_ACROSS * ROWS_DOWN / 2;

var<workgroup> weights: array<mat2x4f, STEP_FOURS * 4 * TILES_ACROSS>;
// A gap after each row keeps a column's numbers in different banks.
var<workgroup> inputs: array<array<vec4f, STEP_FOURS + 1>, ROWS_DOWN>;

fn load_step(first_tile: u32, first_row: u32, first_four: u32, thread: u32) {
  for (var index = thread; index < STEP_FOURS * 4 * TILES_ACROSS; index += THREADS) {
    let step = index % STEP_FOURS;
    let place = index / STEP_FOURS % 4;
    let tile = index / STEP_FOURS / 4;
    let four = min(first_four + step, FOURS - 1);
    var loaded = weights_at(min(first_tile + tile, TILES - 1), four, place);
    if NORMED != 0 { loaded *= gains[four][place]; }
    weights[(4 * step + place) * TILES_ACROSS + tile] = loaded;
  }
  for (var index = thread; index < STEP_FOURS * ROWS_DOWN; index += THREADS) {
    let four = first_four + index % STEP_FOURS;
    let row = min(first_row + index / STEP_FOURS, row_count() - 1);
    inputs[index / STEP_FOURS][index % STEP_FOURS] = select(vec4f(), input[input_of(row) + min(four, FOURS - 1)], four < FOURS);
  }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = thread % TILES_ACROSS;
  let row = thread / TILES_ACROSS;
  const APART = ROWS_DOWN / 2;
  var upper: mat2x4f;
  var lower: mat2x4f;
  var squares = vec2f();
  for (var first_four = 0u; first_four < FOURS; first_four += STEP_FOURS) {
    load_step(group.x * TILES_ACROSS, group.y * ROWS_DOWN, first_four, thread);
    workgroupBarrier();
    for (var step = 0u; step < STEP_FOURS; step++) {
      let at = 4 * step * TILES_ACROSS + tile;
      let a = weights[at];
      let b = weights[at + TILES_ACROSS];
      let c = weights[at + 2 * TILES_ACROSS];
      let d = weights[at + 3 * TILES_ACROSS];
      let x = inputs[row][step];
      let y = inputs[row + APART][step];
      upper = upper + a * x.x + b * x.y + c * x.z + d * x.w;
      lower = lower + a * y.x + b * y.y + c * y.z + d * y.w;
      if NORMED != 0 { squares += vec2f(dot(x, x), dot(y, y)); }
    }
    workgroupBarrier();
  }
  finish_tile(group.y * ROWS_DOWN + row, group.x * TILES_ACROSS + tile, upper, squares.x);
  finish_tile(group.y * ROWS_DOWN + row + APART, group.x * TILES_ACROSS + tile, lower, squares.y);
}
