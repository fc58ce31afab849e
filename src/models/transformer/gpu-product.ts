// A matrix that stays on the GPU, with the norm before it and the use of its product after it in the same kernel.
import finishRopeSource from '../../../shaders/transformer/finish-rope.wgsl?raw';
import finishStoreSource from '../../../shaders/transformer/finish-store.wgsl?raw';
import finishSwigluSource from '../../../shaders/transformer/finish-swiglu.wgsl?raw';
import matmulSource from '../../../shaders/transformer/matmul.wgsl?raw';
import matmulPlainSource from '../../../shaders/transformer/matmul-plain.wgsl?raw';
import matvecSource from '../../../shaders/transformer/matvec.wgsl?raw';
import passSource from '../../../shaders/transformer/pass.wgsl?raw';
import productSource from '../../../shaders/transformer/product.wgsl?raw';
import type { BoundKernel } from '../../kv/webgpu/device';
import { defineKernel, GROUP_SIZE, type Kernel } from '../../kv/webgpu/kernels';
import type { Dispatch } from '../../kv/webgpu/queue';
import type { GpuBuffers } from './gpu-buffers';
import { BLOCK_OUTPUTS, blockBytes, type Matrix, TILE_OUTPUTS } from './matrix';
import { PASS_TOKENS } from './passes';
import type { Weights } from './weights';

const BLOCK_TILES = BLOCK_OUTPUTS / TILE_OUTPUTS;
/** What a workgroup of matmul.wgsl takes. */
const TILED = { TILES_ACROSS: 4, ROWS_DOWN: 32 };
/** Up to this many rows each go through matvec.wgsl, and share the weights only through the GPU's cache. */
const MOST_MATVEC_ROWS = 8;
/** A matrix with many tiles has enough threads with smaller teams, which have less to add up. */
const WANTED_THREADS = 2 ** 15;
const SMALLEST_TEAM = 8;
/** A software adapter runs four threads at once, and shares out whole workgroups among the cores. */
const PLAIN_THREADS = 4;

function kernelsFor(finishSource: string, more: Kernel['access'] = []) {
  const access: Kernel['access'] = ['read', 'read', 'read', 'write', ...more];
  const sources = passSource + productSource + finishSource;
  return {
    matvec: defineKernel('matvec', sources + matvecSource, access),
    matmul: defineKernel('matmul', sources + matmulSource, access),
    plain: defineKernel('matmul-plain', sources + matmulPlainSource, access),
  };
}

const FINISHES = {
  store: kernelsFor(finishStoreSource),
  swiglu: kernelsFor(finishSwigluSource),
  rope: kernelsFor(finishRopeSource, ['write']),
};

export interface Product {
  matrix: Matrix;
  /** The address of the gains, where the input is normalised first. */
  gainsAt?: number;
  input: GPUBuffer;
  output: GPUBuffer;
  finish: keyof typeof FINISHES;
  /** Those that product.wgsl and the finish need, beyond the matrix's own. */
  constants: { OUTPUTS: number } & Record<string, number>;
}

type Bind = (kernel: Kernel, buffers: [GPUBuffer, ...GPUBuffer[]]) => BoundKernel;

export class GpuProduct {
  /** A matrix that is over the device's limit for a binding goes in pieces. */
  private readonly pieces: { firstTile: number; tiles: number; buffer: GPUBuffer }[] = [];
  private readonly gains: GPUBuffer;

  constructor(
    private readonly buffers: GpuBuffers,
    private readonly weights: Weights,
    private readonly product: Product,
  ) {
    const { matrix, gainsAt, input } = product;
    const most = Math.floor(buffers.gpu.largestBindingBytes / blockBytes(matrix));
    for (let first = 0; first < matrix.blocks; first += most) {
      const blocks = Math.min(most, matrix.blocks - first);
      const words = new Uint32Array(
        weights.memory.buffer,
        matrix.at + first * blockBytes(matrix),
        (blocks * blockBytes(matrix)) / 4,
      );
      const buffer = buffers.upload(buffers.gpu.isSoftware ? words.slice() : coalesced(words, matrix));
      this.pieces.push({ firstTile: first * BLOCK_TILES, tiles: blocks * BLOCK_TILES, buffer });
    }
    // With no norm, any buffer that is only read can stand in.
    this.gains =
      gainsAt === undefined
        ? input
        : buffers.upload(new Uint32Array(weights.memory.buffer, gainsAt, matrix.inputs).slice());
  }

  /** A finish that writes to a pool needs that pool's own `bind`, and its `constants`. */
  dispatches(rows: number, constants = {}, bind: Bind = this.buffers.bind.bind(this.buffers)): Dispatch[] {
    const { matrix, gainsAt, input, output, finish } = this.product;
    return this.pieces.map(({ firstTile, tiles, buffer }) => {
      const all = {
        PASS_TOKENS,
        INPUTS: matrix.inputs,
        WEIGHT_BYTES: matrix.weightBytes,
        FIRST_TILE: firstTile,
        TILES: tiles,
        NORMED: Number(gainsAt !== undefined),
        EPSILON: this.weights.shape.epsilon,
        PREDICTING: 0,
        ADDS: 0,
        ...this.product.constants,
        ...constants,
      };
      const bound = (kernel: Kernel): BoundKernel => bind(kernel, [buffer, this.gains, input, output]);
      if (this.buffers.gpu.isSoftware) {
        const [tilesEach, rowsEach] = rows > 1 ? [1, 4] : [4, 1];
        const kernel = bound(FINISHES[finish].plain({ ...all, PLAIN_THREADS, BY_ROWS: Number(rows > 1) }));
        return { kernel, groups: [Math.ceil(tiles / tilesEach / PLAIN_THREADS), Math.ceil(rows / rowsEach)] };
      }
      if (rows > MOST_MATVEC_ROWS) {
        const kernel = bound(FINISHES[finish].matmul({ ...all, ...TILED }));
        return { kernel, groups: [Math.ceil(tiles / TILED.TILES_ACROSS), Math.ceil(rows / TILED.ROWS_DOWN)] };
      }
      const TEAM_SIZE = this.teamSize(tiles);
      const kernel = bound(FINISHES[finish].matvec({ ...all, TEAM_SIZE }));
      return { kernel, groups: [Math.ceil((tiles * TEAM_SIZE) / GROUP_SIZE), rows] };
    });
  }

  private teamSize(tiles: number): number {
    return Math.min(GROUP_SIZE, Math.max(SMALLEST_TEAM, 2 ** Math.ceil(Math.log2(WANTED_THREADS / tiles))));
  }
}

/** Some blocks of a matrix, in the order that product.wgsl reads them. */
function coalesced(source: Uint32Array, { inputs, weightBytes }: Matrix): Uint32Array<ArrayBuffer> {
  const tileWords = (TILE_OUTPUTS * weightBytes) / 4;
  const words = new Uint32Array(source.length);
  for (let from = 0, tile = 0; from < source.length; tile++) {
    for (let input = 0; input < inputs; input++) {
      const place = tile * inputs + (input % 4) * (inputs / 4) + (input >> 2);
      for (let to = place * tileWords; to < (place + 1) * tileWords; to++) words[to] = source[from++] as number;
    }
  }
  return words;
}
