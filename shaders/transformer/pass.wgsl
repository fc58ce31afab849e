// In front of each of the transformer's kernels. They all share one job, which describes a pass:
// word 1, its tokens; 2, the rows that predict; 3, the embeddings; 4, the rotations; 5, its count of rows;
// 6, how many of those predict; 7, how many ways attention splits a context.
// A row of a scratch buffer belongs to the token of that index.

struct Token {
  position: u32,
  table: u32,
  writes: bool,
  predicts: bool,
  // If it predicts: where its scores begin, one for each position and head after head, and where its credit does in the results.
  scores: u32,
  credit: u32,
}

fn token_at(row: u32) -> Token {
  let at = job[1] + 6 * row;
  return Token(job[at], job[at + 1], job[at + 2] != 0, job[at + 3] != 0, job[at + 4], job[at + 5]);
}

fn number_at(word: u32) -> f32 {
  return bitcast<f32>(job[word]);
}
