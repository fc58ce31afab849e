// Reads a model's tensors into one WebAssembly memory. The CPU kernels work on it in place, and the GPU's are filled from it.

import { sum } from '../../base/collections';
import type { Matrix } from './matrix';
import { BLOCK_OUTPUTS, blockBytes, pairedOutput, writeRows } from './matrix';
import type { Tensor, Tensors } from './safetensors';
import type { Shape } from './shape';
import { createMemory, Placer } from './wasm';

export interface Layer {
  /** Addresses of a normalisation's gains, in f32. */
  attentionGains: number;
  mlpGains: number;
  /** Gives the queries, then the keys, then the values. Each number of a head is paired with the one half a head on. */
  attentionIn: Matrix;
  attentionOut: Matrix;
  /** Gives each gate, paired with the value that it opens on. */
  mlpIn: Matrix;
  mlpOut: Matrix;
}

export interface Weights {
  shape: Shape;
  memory: WebAssembly.Memory;
  embedding: Matrix;
  layers: Layer[];
  finalGains: number;
  head: Matrix;
  /** Where the weights end, and the room that was asked for begins. */
  spareAt: number;
}

/** Read from the file at a time, so that a model is never in memory twice. */
const PIECE_NUMBERS = 2 ** 22;

export async function readWeights(
  source: Tensors,
  shape: Shape,
  spareBytes: number,
  shared: boolean,
): Promise<Weights> {
  const { hidden, inner, heads, kvHeads, headSize, vocabulary } = shape;
  const { tensor } = source;
  source.checkLayers(shape.layers);
  const placer = new Placer();
  const fills: ((memory: ArrayBufferLike) => Promise<void>)[] = [];

  /** Stacks the named tensors, each with its number of outputs. `outputOf` moves a row of that stack. */
  const matrix = (inputs: number, parts: Record<string, number>, outputOf = (row: number): number => row): Matrix => {
    const tensors = Object.entries(parts).map(([name, outputs]) => tensor(`${name}.weight`, outputs, inputs));
    const blocks = Math.ceil(sum(Object.values(parts)) / BLOCK_OUTPUTS);
    const sizes = { blocks, inputs, weightBytes: tensors.every(({ type }) => type === 'BF16') ? 2 : 4 } as const;
    const placed = { ...sizes, at: placer.take(blocks * blockBytes(sizes)) };
    fills.push((memory) => fillMatrix(memory, placed, tensors, outputOf));
    return placed;
  };
  const gains = (name: string): number => {
    const [{ read }, at] = [tensor(`${name}.weight`, hidden), placer.take(4 * hidden)];
    fills.push(async (memory) => {
      const bits = await read(0, hidden);
      new Uint32Array(memory, at).set(Array.from(bits, (gain) => gain << (32 - 8 * bits.BYTES_PER_ELEMENT)));
    });
    return at;
  };

  const half = headSize / 2;
  const forRope = (row: number): number =>
    pairedOutput(Math.floor(row / headSize) * half + (row % half), Math.floor(row / half) % 2);
  const forSwiglu = (row: number): number => pairedOutput(row % inner, Math.floor(row / inner));

  const embedding = matrix(hidden, { 'model.embed_tokens': vocabulary });
  const layers = Array.from({ length: shape.layers }, (_, index): Layer => {
    const [layer, attention] = [`model.layers.${index}`, `model.layers.${index}.self_attn`];
    return {
      attentionGains: gains(`${layer}.input_layernorm`),
      attentionIn: matrix(
        hidden,
        {
          [`${attention}.q_proj`]: heads * headSize,
          [`${attention}.k_proj`]: kvHeads * headSize,
          [`${attention}.v_proj`]: kvHeads * headSize,
        },
        forRope,
      ),
      attentionOut: matrix(heads * headSize, { [`${attention}.o_proj`]: hidden }),
      mlpGains: gains(`${layer}.post_attention_layernorm`),
      mlpIn: matrix(hidden, { [`${layer}.mlp.gate_proj`]: inner, [`${layer}.mlp.up_proj`]: inner }, forSwiglu),
      mlpOut: matrix(inner, { [`${layer}.mlp.down_proj`]: hidden }),
    };
  });
  const finalGains = gains('model.norm');
  const head = shape.tied ? embedding : matrix(hidden, { lm_head: vocabulary });
  source.checkBytes(placer.end);
  const memory = createMemory(placer.end + spareBytes, 'the weights', shared);
  for (const fill of fills) await fill(memory.buffer);
  return { shape, memory, embedding, layers, finalGains, head, spareAt: placer.end };
}

async function fillMatrix(
  memory: ArrayBufferLike,
  matrix: Matrix,
  tensors: readonly Tensor[],
  outputOf: (row: number) => number,
): Promise<void> {
  const pieceRows = Math.ceil(PIECE_NUMBERS / matrix.inputs);
  let output = 0;
  for (const { rows, read } of tensors) {
    for (let row = 0; row < rows; row += pieceRows) {
      writeRows(
        memory,
        matrix,
        (index) => outputOf(output + row + index),
        await read(row, Math.min(pieceRows, rows - row)),
      );
    }
    output += rows;
  }
}
