// The peer: a dense Llama on jax-js, written as its own examples write one. Each layer is compiled once and reused.
// It has no pages and explains nothing. jax-js has no BF16, so it gets the same weights widened to f32.

import { jit, nn, numpy as np, tree } from '@jax-js/jax';
import { readRow } from '../../src/models/transformer/matrix';
import { rotationAt } from '../../src/models/transformer/rotary';

function paramsOf({ shape, memory, layers, head, finalGains }, device) {
  const { hidden, inner, heads, kvHeads, headSize, vocabulary } = shape;
  const rows = (matrix, first, count) => {
    const numbers = new Float32Array(count * matrix.inputs);
    for (let row = 0; row < count; row++) numbers.set(readRow(memory.buffer, matrix, first + row), row * matrix.inputs);
    return np.array(numbers, { shape: [count, matrix.inputs], device });
  };
  const gains = (at) => np.array(new Float32Array(memory.buffer, at, hidden).slice(), { device });
  const [queries, keys] = [heads * headSize, kvHeads * headSize];
  return {
    layers: layers.map((layer) => ({
      attentionGains: gains(layer.attentionGains),
      query: rows(layer.attentionIn, 0, queries),
      key: rows(layer.attentionIn, queries, keys),
      value: rows(layer.attentionIn, queries + keys, keys),
      out: rows(layer.attentionOut, 0, hidden),
      mlpGains: gains(layer.mlpGains),
      gate: rows(layer.mlpIn, 0, inner),
      up: rows(layer.mlpIn, inner, inner),
      down: rows(layer.mlpOut, 0, hidden),
    })),
    finalGains: gains(finalGains),
    head: rows(head, 0, vocabulary),
  };
}

export function peerOf(weights, device) {
  const { hidden, heads, kvHeads, headSize, epsilon, frequencies } = weights.shape;
  const params = paramsOf(weights, device);
  const linear = (x, matrix) => np.dot(x, matrix.transpose());
  const rmsnorm = (x, gains) => x.ref.div(np.sqrt(np.square(x).mean(-1, { keepdims: true }).add(epsilon))).mul(gains);
  const rotate = (x, rotation) => {
    const [[a, b], [cosine, sine]] = [np.split(x, 2, -1), np.split(rotation, 2, -1)];
    return np.concatenate([a.ref.mul(cosine.ref).sub(b.ref.mul(sine.ref)), b.mul(cosine).add(a.mul(sine))], -1);
  };
  const layerOn = (layer, x, rotation, past) => {
    const [tokens] = x.shape;
    const input = rmsnorm(x.ref, layer.attentionGains);
    const query = rotate(linear(input.ref, layer.query).reshape([tokens, heads, headSize]), rotation.ref);
    const own = [
      rotate(linear(input.ref, layer.key).reshape([tokens, kvHeads, headSize]), rotation),
      linear(input, layer.value).reshape([tokens, kvHeads, headSize]),
    ];
    const cache = past ? own.map((each, index) => np.concatenate([past[index], each])) : own;
    const mixed = nn.dotProductAttention(query, cache[0].ref, cache[1].ref, { isCausal: !past });
    const residual = x.add(linear(mixed.reshape([tokens, heads * headSize]), layer.out));
    const inner = rmsnorm(residual.ref, layer.mlpGains);
    return [
      residual.add(linear(nn.silu(linear(inner.ref, layer.gate)).mul(linear(inner, layer.up)), layer.down)),
      cache,
    ];
  };
  const [prefillLayer, decodeLayer] = [jit((layer, x, rotation) => layerOn(layer, x, rotation)), jit(layerOn)];
  const argmax = jit((x, gains, head) => np.argmax(linear(rmsnorm(x.slice([-1]), gains), head), -1));
  const stack = (rows, shape) => np.array(Float32Array.from(rows.flatMap((row) => [...row])), { shape, device });

  /** Gives the next token, and each layer's keys and values so far. */
  async function forward(tokens, position, past) {
    let x = stack(
      tokens.map((token) => readRow(weights.memory.buffer, weights.embedding, token)),
      [tokens.length, hidden],
    );
    const rotation = stack(
      tokens.map((_, index) => rotationAt(frequencies, position + index)),
      [tokens.length, 1, headSize],
    );
    const caches = params.layers.map((layer, index) => {
      const given = [tree.ref(layer), x, rotation.ref];
      const [next, cache] = past ? decodeLayer(...given, tree.ref(past[index])) : prefillLayer(...given);
      x = next;
      return cache;
    });
    rotation.dispose();
    const [token] = await argmax(x, params.finalGains.ref, params.head.ref).data();
    return { token, caches, dispose: () => tree.dispose(caches) };
  }
  return { forward, dispose: () => tree.dispose(params) };
}
