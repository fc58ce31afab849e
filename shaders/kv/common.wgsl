// Shared by every kernel. The host puts the model's constants in front of this file.

// Sixteen int8 values, four to a word. Each is +1, -1, or 0 in a slot never written.
alias Row = vec4<u32>;

// What the host asks of one dispatch. Each kernel documents its own layout.
@group(0) @binding(0) var<storage, read> job: array<u32>;

const GROUP_SIZE = 64u;
const LOW_BITS = 0x01010101u;

const ROWS_PER_THREAD = 4u;

// Where a sequence's row lies in a plane. `table` is where the page table starts in `job`.
fn row_at(table: u32, index: u32, rows_per_page: u32) -> u32 {
  return job[table + index / rows_per_page] * rows_per_page + index % rows_per_page;
}

fn slot_at(table: u32, position: u32) -> u32 {
  return row_at(table, position, PAGE_TOKENS);
}

fn code_of(token: u32) -> Row {
  let product = ((token + 1u) * SCRAMBLE) & 0xffffu;
  let nibbles = (Row(product ^ (product >> 8u)) >> Row(0u, 4u, 8u, 12u)) & Row(15u);
  // The multiplication spreads four bits over four bytes. A set bit becomes 0x01, a clear one 0xff.
  let spread = (nibbles * 0x00204081u) & Row(LOW_BITS);
  return ~(spread * 0xfeu);
}

fn token_of(row: Row) -> u32 {
  if (all(row == Row())) {
    return START_TOKEN;
  }
  let positive = ~(row >> Row(7u)) & Row(LOW_BITS);
  let nibbles = ((positive * 0x01020408u) >> Row(24u)) << Row(0u, 4u, 8u, 12u);
  let bits = nibbles.x | nibbles.y | nibbles.z | nibbles.w;
  return ((bits ^ (bits >> 8u)) * UNSCRAMBLE - 1u) & 0xffffu;
}

// An exact int8 dot product for entries of +1, -1 and 0. Not every browser has dot4I8Packed.
fn row_dot(a: Row, b: Row) -> i32 {
  let both = a & b & Row(LOW_BITS);
  let opposed = ((a ^ b) >> Row(7u)) & both;
  // Each byte holds its product plus one, so that no byte borrows from its neighbour.
  let products = Row(LOW_BITS) + both - opposed - opposed;
  return i32(((products.x + products.y + products.z + products.w) * LOW_BITS) >> 24u) - 16;
}
