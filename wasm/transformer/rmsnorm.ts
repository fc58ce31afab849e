import { addProduct, VECTOR_BYTES } from './simd';

export function rmsnorm(input: usize, gains: usize, bytes: usize, epsilon: f32, output: usize): void {
  let squares = f32x4.splat(0);
  for (let at = input; at < input + bytes; at += VECTOR_BYTES)
    squares = addProduct(squares, v128.load(at), v128.load(at));
  const total =
    f32x4.extract_lane(squares, 0) +
    f32x4.extract_lane(squares, 1) +
    (f32x4.extract_lane(squares, 2) + f32x4.extract_lane(squares, 3));
  const scale = f32x4.splat(1 / sqrt<f32>(total / f32(bytes / 4) + epsilon));
  for (let at: usize = 0; at < bytes; at += VECTOR_BYTES) {
    v128.store(output + at, f32x4.mul(v128.load(gains + at), f32x4.mul(v128.load(input + at), scale)));
  }
}
