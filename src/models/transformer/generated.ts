// A model of SmolLM2's widths with seeded weights, for timing the kernels without a download. Its replies mean nothing.

import { seededRandom } from '../../base/random';
import { copyTokenizer } from '../copy/tokenizer';
import { Transformer } from './model';
import { frequenciesOf } from './rotary';
import type { Tensors } from './safetensors';
import type { Threads } from './threads';

/** Weights are cut from one stock of numbers, at random places. Drawing each would take longer than the timing. */
const STOCK_NUMBERS = 2 ** 16;
const BF16_ONE = 0x3f80;

export function generatedModel(layers: number, threads: Threads): Transformer {
  const widths = { hidden: 576, inner: 1_536, heads: 9, kvHeads: 3, headSize: 64, vocabulary: 49_152 };
  const frequencies = frequenciesOf(widths.headSize, 100_000, undefined);
  const shape = { layers, ...widths, epsilon: 1e-5, tied: true, frequencies, endTokens: [] };
  return new Transformer('generated', shape, copyTokenizer, async () => generatedTensors(), threads);
}

function generatedTensors(): Tensors {
  const random = seededRandom(1, 0);
  const numbers = Float32Array.from({ length: STOCK_NUMBERS }, () => (random(255) - 127) / 1_024);
  const stock = Uint16Array.from(new Uint32Array(numbers.buffer), (bits) => bits >>> 16);
  const tensor: Tensors['tensor'] = (_name, rows = 1, columns = 0) => ({
    type: 'BF16',
    rows,
    async read(_first, count) {
      if (columns === 0) return new Uint16Array(count).fill(BF16_ONE);
      const bits = new Uint16Array(count * columns);
      for (let at = 0; at < bits.length; at += columns / 2) {
        const from = random(STOCK_NUMBERS - columns);
        bits.set(stock.subarray(from, from + columns / 2), at);
      }
      return bits;
    },
  });
  return { tensor, checkLayers: () => undefined, checkBytes: () => undefined };
}
