// How a matrix lies in memory. Its outputs come in tiles of eight, and a tile holds its eight weights for each input in turn.
// So a kernel reads a tile in order, and sums down its registers and never across one. Four tiles make a block.
// In a tile of BF16, word n holds output n in its low half and output n + 4 in its high: a shift or a mask widens four.
//
// Outputs that are used in pairs, a gate and its value or the two numbers that a rotation turns, share a tile. The first
// four outputs of that tile have the last four as partners, so whoever has a tile's sums can finish them.

export const TILE_OUTPUTS = 8;
export const BLOCK_OUTPUTS = 4 * TILE_OUTPUTS;

export interface Matrix {
  /** Its address in the weights' memory. */
  at: number;
  blocks: number;
  inputs: number;
  weightBytes: 2 | 4;
}

export function blockBytes({ inputs, weightBytes }: Omit<Matrix, 'at'>): number {
  return BLOCK_OUTPUTS * inputs * weightBytes;
}

/** Where an output's weight for input 0 lies, counted in weights. Each next input's is a tile's width further on. */
function firstWeight({ inputs, weightBytes }: Matrix, output: number): number {
  const inTile = output % TILE_OUTPUTS;
  return (output - inTile) * inputs + (weightBytes === 4 ? inTile : 2 * (inTile & 3) + (inTile >> 2));
}

function weightsOf(memory: ArrayBufferLike, matrix: Matrix): Uint16Array | Uint32Array {
  const total = matrix.blocks * BLOCK_OUTPUTS * matrix.inputs;
  return matrix.weightBytes === 2
    ? new Uint16Array(memory, matrix.at, total)
    : new Uint32Array(memory, matrix.at, total);
}

/** Where one side of a pair goes among the outputs. */
export function pairedOutput(pair: number, side: number): number {
  return 8 * (pair >> 2) + 4 * side + (pair & 3);
}

/** Puts rows as a file holds them into the matrix. `outputOf` says where each goes. */
export function writeRows(
  memory: ArrayBufferLike,
  matrix: Matrix,
  outputOf: (row: number) => number,
  rows: Uint16Array | Uint32Array,
): void {
  const [weights, { inputs }] = [weightsOf(memory, matrix), matrix];
  const shift = 8 * (matrix.weightBytes - rows.BYTES_PER_ELEMENT);
  for (let from = 0, row = 0; from < rows.length; row++) {
    for (let to = firstWeight(matrix, outputOf(row)), end = from + inputs; from < end; from++, to += TILE_OUTPUTS) {
      weights[to] = (rows[from] as number) << shift;
    }
  }
}

export function readRow(memory: ArrayBufferLike, matrix: Matrix, output: number): Float32Array {
  const [weights, first, shift] = [weightsOf(memory, matrix), firstWeight(matrix, output), 32 - 8 * matrix.weightBytes];
  const row = new Uint32Array(matrix.inputs).map(
    (_, input) => (weights[first + input * TILE_OUTPUTS] as number) << shift,
  );
  return new Float32Array(row.buffer);
}
