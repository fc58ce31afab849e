// How a matrix lies in memory, for both back ends. Its outputs come in blocks of 32. A block holds, for each input in
// turn, four tiles of eight weights. So a kernel reads memory in order, and sums down its registers and never across one.
// In a tile of BF16, word n holds output n in its low half and output n + 4 in its high: a shift or a mask widens four.

export const BLOCK_OUTPUTS = 32;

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

/** Where an output's weight for input 0 lies, counted in weights. Each next input's is a block's width further on. */
function firstWeight({ inputs, weightBytes }: Matrix, output: number): number {
  const inBlock = output % BLOCK_OUTPUTS;
  const place = weightBytes === 4 ? inBlock : (inBlock & ~7) + 2 * (inBlock & 3) + ((inBlock >> 2) & 1);
  return (output - inBlock) * inputs + place;
}

function weightsOf(memory: ArrayBuffer, matrix: Matrix): Uint16Array | Uint32Array {
  const total = matrix.blocks * BLOCK_OUTPUTS * matrix.inputs;
  return new (matrix.weightBytes === 2 ? Uint16Array : Uint32Array)(memory, matrix.at, total);
}

/** Puts rows as a file holds them into the matrix, from this output on. */
export function writeRows(memory: ArrayBuffer, matrix: Matrix, output: number, rows: Uint16Array | Uint32Array): void {
  const [weights, { inputs }] = [weightsOf(memory, matrix), matrix];
  const shift = 8 * (matrix.weightBytes - rows.BYTES_PER_ELEMENT);
  for (let from = 0, row = output; from < rows.length; row++) {
    for (let to = firstWeight(matrix, row), end = from + inputs; from < end; from++, to += BLOCK_OUTPUTS) {
      weights[to] = (rows[from] as number) << shift;
    }
  }
}

export function readRow(memory: ArrayBuffer, matrix: Matrix, output: number): Float32Array {
  const [weights, first, shift] = [weightsOf(memory, matrix), firstWeight(matrix, output), 32 - 8 * matrix.weightBytes];
  const row = new Uint32Array(matrix.inputs).map(
    (_, input) => (weights[first + input * BLOCK_OUTPUTS] as number) << shift,
  );
  return new Float32Array(row.buffer);
}
