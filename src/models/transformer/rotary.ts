// Rotary positions. The angles are rounded as Hugging Face's code rounds them, so that its tokens are ours.

import * as z from 'zod';

const kind = z.enum(['default', 'linear', 'llama3']).optional();
const positive = z.number().positive();

export const rotarySchema = z.object({
  rope_type: kind,
  /** The older name for `rope_type`. */
  type: kind,
  rope_theta: positive.optional(),
  factor: positive.default(1),
  low_freq_factor: positive.default(1),
  high_freq_factor: positive.default(4),
  original_max_position_embeddings: positive.default(8_192),
});

type Rotary = z.output<typeof rotarySchema>;

export function frequenciesOf(headSize: number, usualBase: number, rotary: Rotary | null | undefined): Float32Array {
  const base = rotary?.rope_theta ?? usualBase;
  const plain = Float32Array.from({ length: headSize / 2 }, (_, pair) => {
    return 1 / Math.fround(base ** Math.fround((2 * pair) / headSize));
  });
  return rotary ? plain.map((frequency) => stretched(frequency, rotary)) : plain;
}

function stretched(frequency: number, rotary: Rotary): number {
  const { factor, low_freq_factor: low, high_freq_factor: high } = rotary;
  const scheme = rotary.rope_type ?? rotary.type;
  if (scheme === 'linear') return frequency / factor;
  if (scheme !== 'llama3') return frequency;
  // Pairs that turn often within the trained context stay as they are, and slow ones are slowed by the whole factor.
  const turns = (rotary.original_max_position_embeddings * frequency) / (2 * Math.PI);
  const kept = Math.min(1, Math.max(0, (turns - low) / (high - low)));
  return frequency * (kept + (1 - kept) / factor);
}

/** Every pair's cosine, then every sine. WGSL's own are too rough at large angles, so both back ends take these. */
export function rotationAt(frequencies: Float32Array, position: number): Float32Array {
  const angles = frequencies.map((frequency) => frequency * position);
  return Float32Array.of(...angles.map(Math.cos), ...angles.map(Math.sin));
}
