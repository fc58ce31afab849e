// The CPU's floor, in AssemblyScript: reads memory, and does only enough with it to keep the reads.

/** `streams` parts of the bytes are read side by side, each in order. */
export function read(start: usize, bytes: usize, streams: usize): i32 {
  const apart = bytes / streams;
  let sum = i32x4.splat(0);
  for (let first = start; first < start + apart; first += 64) {
    for (let at = first; at < start + bytes; at += apart) {
      const line = v128.xor(v128.xor(v128.load(at), v128.load(at, 16)), v128.xor(v128.load(at, 32), v128.load(at, 48)));
      sum = v128.xor(sum, line);
    }
  }
  return i32x4.extract_lane(sum, 0);
}
