// The same step in an off-the-shelf library: f32, a full softmax, and values padded to the width of the keys.
import { defaultDevice, init, jit, nn, numpy as np } from '@jax-js/jax';
import { unscramble } from '../../src/models/copy/code';
import { CODE_LENGTH, KEY_BYTES, ROW_WEIGHTS } from '../../src/models/copy/constants';

export async function peerAttention({ keys, values }, tokens) {
  if (!(await init('webgpu')).includes('webgpu')) throw new Error('jax-js found no WebGPU');
  defaultDevice('webgpu');
  const padded = new Float32Array(tokens * KEY_BYTES);
  const valueAt = (position) => values.subarray(position * CODE_LENGTH, (position + 1) * CODE_LENGTH);
  for (let position = 0; position < tokens; position++) padded.set(valueAt(position), position * KEY_BYTES);
  const query = ROW_WEIGHTS.flatMap((weight, back) =>
    Array.from(valueAt(tokens - 1 - back), (entry) => entry * weight),
  );
  const [q, k, v] = [Float32Array.from(query), Float32Array.from(keys.subarray(0, padded.length)), padded].map((data) =>
    np.array(data).reshape([data.length / KEY_BYTES, 1, KEY_BYTES]),
  );
  const attend = jit((q, k, v) => nn.dotProductAttention(q, k, v, { scale: 1 }));
  return async () => {
    const row = (await attend(q.ref, k.ref, v.ref).data()).slice(0, CODE_LENGTH);
    return unscramble(row.reduce((bits, entry, index) => (entry > 0 ? bits | (1 << index) : bits), 0));
  };
}
