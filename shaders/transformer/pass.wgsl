// In front of each of the transformer's kernels. They all share one job, which describes a pass:
// word 1, its tokens; 2, the rows that predict; 3, the embeddings; 4, the rotations.
// A row of a scratch buffer belongs to the token of that index.

struct Token {
  position: u32,
  table: u32,
  writes: bool,
  // Where its scores begin: one for each position, head after head.
  scores: u32,
  // Where its credit begins in the results, if it predicts.
  credit: u32,
}

fn token_at(row: u32) -> Token {
  let at = job[1] + 5 * row;
  return Token(job[at], job[at + 1], job[at + 2] != 0, job[at + 3], job[at + 4]);
}

fn number_at(word: u32) -> f32 {
  return bitcast<f32>(job[word]);
}
