// The CPU's floor, in AssemblyScript: reads memory in order, and does only enough with it to keep the reads.

export function read(start: usize, bytes: usize): i32 {
  let sum = i32x4.splat(0);
  for (let at = start; at < start + bytes; at += 64) {
    sum = v128.xor(
      sum,
      v128.xor(v128.xor(v128.load(at), v128.load(at, 16)), v128.xor(v128.load(at, 32), v128.load(at, 48))),
    );
  }
  return i32x4.extract_lane(sum, 0);
}
