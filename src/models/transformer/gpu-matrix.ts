import matmulSource from '../../../shaders/transformer/matmul.wgsl?raw';
import { remembered } from '../../base/collections';
import { declareConstants, defineKernel, GROUP_SIZE } from '../../kv/webgpu/kernels';
import type { Dispatch } from '../../kv/webgpu/queue';
import type { GpuBuffers } from './gpu-buffers';
import type { Matrix } from './matrix';
import { BLOCK_OUTPUTS, blockBytes } from './matrix';
import { PASS_TOKENS } from './passes';

const BLOCK_THREADS = 4;
/** A matrix with fewer tiles than this is sliced by its inputs, while a slice stays worth its partial sums. */
const WANTED_THREADS = 1_024;
const SHORTEST_SLICE = 64;
/** WebGPU's default limit for a binding. A larger matrix goes in pieces. */
const PIECE_BYTES = 2 ** 27;
const TOKENS_AT_ONCE = [1, 2, 4, 8];

const matmulKernel = defineKernel<
  'INPUTS' | 'WEIGHT_BYTES' | 'SLICES' | 'OUTPUTS' | 'SLICE_FOURS' | 'FIRST_BLOCK' | 'BLOCKS' | 'TOKENS'
>('matmul', declareConstants({ PASS_TOKENS }) + matmulSource, ['read', 'read', 'write']);

/** How a matrix's result lies in the buffer of parts: for each row, so many slices of so many numbers. */
export function partsOf({ blocks, inputs }: Matrix): { SLICES: number; OUTPUTS: number } {
  const slices = Math.min(Math.ceil(WANTED_THREADS / (BLOCK_THREADS * blocks)), Math.ceil(inputs / SHORTEST_SLICE));
  return { SLICES: slices, OUTPUTS: blocks * BLOCK_OUTPUTS };
}

/** A matrix that stays on the GPU. */
export class GpuMatrix {
  private readonly pieces: { first: number; blocks: number; buffer: GPUBuffer }[] = [];
  private readonly dispatches = new Map<number, Dispatch[]>();

  constructor(
    private readonly buffers: GpuBuffers,
    private readonly matrix: Matrix,
  ) {
    const bytes = blockBytes(matrix);
    for (let first = 0, most = Math.floor(PIECE_BYTES / bytes); first < matrix.blocks; first += most) {
      const blocks = Math.min(most, matrix.blocks - first);
      this.pieces.push({ first, blocks, buffer: buffers.upload(matrix.at + first * bytes, blocks * bytes) });
    }
  }

  /** From the first rows of the input to the parts. */
  matmul(rows: number): Dispatch[] {
    const { buffers, matrix } = this;
    const parts = partsOf(matrix);
    const tokens = TOKENS_AT_ONCE.find((most) => most >= rows) ?? Math.max(...TOKENS_AT_ONCE);
    return remembered(this.dispatches, rows, () =>
      this.pieces.map(({ first, blocks, buffer }) => {
        const kernel = matmulKernel({
          INPUTS: matrix.inputs,
          WEIGHT_BYTES: matrix.weightBytes,
          ...parts,
          SLICE_FOURS: Math.ceil(matrix.inputs / 4 / parts.SLICES),
          FIRST_BLOCK: first,
          BLOCKS: blocks,
          TOKENS: tokens,
        });
        return {
          kernel: buffers.bind(kernel, [buffer, buffers.input, buffers.parts]),
          groups: [Math.ceil((blocks * parts.SLICES * BLOCK_THREADS) / GROUP_SIZE), Math.ceil(rows / tokens)],
        };
      }),
    );
  }
}
