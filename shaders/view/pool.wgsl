// Draws a pool of the copy model straight from the buffers that its kernels use. The twin of paint-on-cpu.ts.
// Each pixel finds its page, its slot and, once there is room, its byte.

alias Row = vec4<u32>;

struct View {
  // Where page 0 begins, and the size of a page, in pixels.
  origin: vec2<f32>,
  page_size: vec2<f32>,
  // The slots of the last four tokens, newest first. Their values are the query.
  query: vec4<u32>,
  columns: u32,
  slot_columns: u32,
  // How many positions attention reads.
  length: u32,
  brightness: f32,
  palette: array<vec4<f32>, MOST_OWNERS>,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage, read> keys: array<Row>;
@group(0) @binding(2) var<storage, read> values: array<Row>;
// A byte a slot, from the audit: the pool itself does not know whose a slot is.
@group(0) @binding(3) var<storage, read> owners: array<u32>;
// A word a page: its place in the request's table plus one, above three bits for its best match.
@group(0) @binding(4) var<storage, read> pages: array<u32>;

@vertex
fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
  return vec4(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

fn key_row(slot: u32, row: u32) -> Row {
  return keys[(slot / PAGE_TOKENS * KEY_ROWS + row) * PAGE_TOKENS + slot % PAGE_TOKENS];
}

// How many of the newest tokens this slot's key repeats.
fn matched(slot: u32) -> u32 {
  var rows = 0u;
  while (rows < KEY_ROWS && all(key_row(slot, rows) == values[view.query[rows]])) {
    rows++;
  }
  return rows;
}

@fragment
fn shade(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
  let at = (pixel.xy - view.origin) / view.page_size;
  let page = u32(at.y) * view.columns + u32(at.x);
  if (any(at < vec2(0.0)) || at.x >= f32(view.columns) || page >= arrayLength(&pages)) {
    return vec4(NIGHT, 1.0);
  }
  let grid = vec2(f32(view.slot_columns), f32(PAGE_TOKENS / view.slot_columns));
  let slot_size = view.page_size / grid;
  let cell = min(fract(at) * grid, grid - 0.001);
  let offset = u32(cell.y) * view.slot_columns + u32(cell.x);
  let slot = page * PAGE_TOKENS + offset;
  let value = values[slot];
  let entry = pages[page] >> 3u;
  let is_read = entry > 0u && (entry - 1u) * PAGE_TOKENS + offset < view.length;
  let tint = view.palette[(owners[slot / 4u] >> (slot % 4u * 8u)) & 255u].rgb;

  // The grain is the slot's own bytes: how many of its sixteen values are negative.
  let negative = dot(countOneBits(value & Row(0x80808080u)), Row(1u));
  var colour = mix(NIGHT, tint, select(UNREAD, view.brightness, is_read) * (1.0 + GRAIN * (f32(negative) - 8.0)));
  if (value.x == 0u) {
    colour = EMPTY;
  }
  var level = pages[page] & 7u;
  if (level > 0u && slot_size.x >= SLOTS_FROM_PX) {
    level = select(0u, matched(slot), is_read);
  }
  colour = mix(colour, LIT, GLOW[level]);

  let inner = (fract(cell) - BYTES_AT.xy) / BYTES_AT.zw;
  if (slot_size.x >= BYTES_FROM_PX && all(inner >= vec2(0.0)) && all(inner < vec2(1.0))) {
    let place = inner * vec2(16.0, KEY_ROWS + 1.0);
    let column = u32(place.x);
    var row = value;
    if (u32(place.y) < KEY_ROWS) {
      row = key_row(slot, u32(place.y));
    }
    let byte = (row[column / 4u] >> (column % 4u * 8u)) & 255u;
    colour = mix(NIGHT, tint, select(select(BYTE_SHADES.y, BYTE_SHADES.x, byte == 1u), 0.0, byte == 0u));
    if (any(fract(place) < vec2(BYTE_GAP))) {
      colour = NIGHT;
    }
  }

  let on_page_edge = any(fract(at) * view.page_size < vec2(clamp(view.page_size.x / 48.0, 1.0, 8.0)));
  let on_slot_edge = slot_size.x >= SLOTS_FROM_PX && any(fract(cell) * slot_size < vec2(clamp(slot_size.x / 64.0, 1.0, 8.0)));
  if (on_page_edge) {
    colour = mix(colour, NIGHT, clamp(view.page_size.x / 24.0, 0.0, 1.0));
  } else if (on_slot_edge) {
    colour = mix(colour, NIGHT, clamp(slot_size.x / 32.0, 0.0, 0.8));
  }
  return vec4(colour, 1.0);
}
