// In front of each of the copy model's kernels.
// A row is a token's code: sixteen int8 values, four to a word, each +1 or -1. A slot never written is all zeros.

const LOW_BITS = 0x01010101u;

fn page_at(table: u32, position: u32) -> u32 {
  return tables[table + position / PAGE_TOKENS];
}

fn value_at(table: u32, position: u32) -> u32 {
  return page_at(table, position) * PAGE_TOKENS + (position & (PAGE_TOKENS - 1u));
}

// The key's newest row. Each older one lies PAGE_TOKENS further on.
fn key_at(table: u32, position: u32) -> u32 {
  return page_at(table, position) * PAGE_TOKENS * KEY_ROWS + (position & (PAGE_TOKENS - 1u));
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

// The int8 dot product of two rows. Not every browser has dot4I8Packed.
fn row_dot(a: Row, b: Row) -> i32 {
  // Bit 1 of a byte is set in -1 and clear in +1, so each opposed pair counts two.
  let opposed = (a ^ b) & Row(LOW_BITS << 1u);
  let lost = ((opposed.x + opposed.y + opposed.z + opposed.w) * LOW_BITS) >> 24u;
  return select(16 - i32(lost), 0, (a.x & b.x) == 0u);
}
