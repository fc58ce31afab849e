// Finds tensors in one .safetensors file or several: a length, a JSON table of that length, then the numbers.

import * as z from 'zod';
import { remembered, sum } from '../../base/collections';
import { count, megabytes, quote } from '../../base/format';
import type { ModelFiles } from './files';
import { fileError, parseAs, readJson, sizeOf } from './files';

export const WEIGHTS_FILE = 'model.safetensors';
const INDEX_FILE = 'model.safetensors.index.json';
const LENGTH_BYTES = 8;
const MOST_TABLE_BYTES = 2 ** 24;
/** WebAssembly addresses 4 GiB, and the kernels need some of that. */
const MOST_WEIGHT_BYTES = 3.5 * 2 ** 30;
const NUMBER_BYTES = { BF16: 2, F16: 2, F32: 4 };

const entrySchema = z.object({
  dtype: z.string(),
  shape: z.array(z.int().nonnegative()),
  data_offsets: z.tuple([z.int().nonnegative(), z.int().nonnegative()]),
});
const tableSchema = z.object({ __metadata__: z.unknown().optional() }).catchall(entrySchema);

export interface Tensor {
  type: keyof typeof NUMBER_BYTES;
  rows: number;
  /** The bits of some rows: 16 a number for BF16, and otherwise those of an f32. */
  read(row: number, rows: number): Promise<Uint16Array | Uint32Array>;
}

export interface Tensors {
  /** Each throws if the weights have more layers, or would take more bytes, than can be used. */
  checkLayers(layers: number): void;
  checkBytes(bytes: number): void;
  /** It must be there, and have that shape. */
  tensor(name: string, ...shape: number[]): Tensor;
}

export async function openTensors(files: ModelFiles): Promise<Tensors> {
  const found = new Map<string, { file: string; data: Blob; entry: z.output<typeof entrySchema> }>();
  const names = await weightFiles(files);
  checkWeightBytes(files, sum(names.map((name) => sizeOf(files, name))));
  for (const file of names) {
    const { table, data } = await openFile(files, file);
    for (const [name, entry] of table) found.set(name, { file, data, entry });
  }
  const tensor: Tensors['tensor'] = (name, ...shape) => {
    const { file, data, entry } = found.get(name) ?? {};
    if (!file || !data || !entry) throw fileError(files, names.join(), `has no ${name}, which config.json calls for.`);
    const fail = (message: string): Error => fileError(files, file, message);
    if (!Object.hasOwn(NUMBER_BYTES, entry.dtype))
      throw fail(`holds ${name} as ${quote(entry.dtype)}. Use BF16, F16 or F32.`);
    if (entry.shape.join() !== shape.join())
      throw fail(`holds ${name} as ${entry.shape.join(' x ')}, and config.json calls for ${shape.join(' x ')}.`);
    const type = entry.dtype as Tensor['type'];
    const [[start, end], [rows = 1, columns = 1]] = [entry.data_offsets, shape];
    const rowBytes = columns * NUMBER_BYTES[type];
    if (end - start !== rows * rowBytes) throw fail(`is damaged: ${name} has the wrong number of bytes.`);
    const read: Tensor['read'] = async (row, total) => {
      const bits = bitsOf(
        type,
        await data.slice(start + row * rowBytes, start + (row + total) * rowBytes).arrayBuffer(),
      );
      if (!allFinite(bits)) throw fail(`is damaged: ${name} holds a number that is not finite.`);
      return bits;
    };
    return { type, rows, read };
  };
  const checkLayers = (layers: number): void => {
    if (found.has(`model.layers.${layers}.input_layernorm.weight`))
      throw fileError(files, 'The weights', 'have more layers than config.json gives.');
  };
  return { tensor, checkLayers, checkBytes: (bytes) => checkWeightBytes(files, bytes) };
}

function checkWeightBytes(files: ModelFiles, bytes: number): void {
  if (bytes <= MOST_WEIGHT_BYTES) return;
  throw fileError(files, 'This model', `takes ${megabytes(bytes)}, over the limit of ${megabytes(MOST_WEIGHT_BYTES)}.`);
}

async function weightFiles(files: ModelFiles): Promise<string[]> {
  if (files.sizes.has(WEIGHTS_FILE) || !files.sizes.has(INDEX_FILE)) return [WEIGHTS_FILE];
  const index = await readJson(files, INDEX_FILE, z.object({ weight_map: z.record(z.string(), z.string()) }));
  return [...new Set(Object.values(index.weight_map))];
}

async function openFile(files: ModelFiles, name: string) {
  const blob = await files.open(name);
  const opening = await blob.slice(0, LENGTH_BYTES).arrayBuffer();
  const tableBytes = blob.size < LENGTH_BYTES ? 0 : Number(new DataView(opening).getBigUint64(0, true));
  if (tableBytes === 0 || tableBytes > MOST_TABLE_BYTES)
    throw fileError(
      files,
      name,
      'is damaged, or is not a safetensors file. A clone made without Git LFS has only a pointer.',
    );
  const dataStart = LENGTH_BYTES + tableBytes;
  const checkReaches = (end: number): void => {
    if (end > blob.size)
      throw fileError(files, name, `is cut short: it has ${count(blob.size)} bytes, and needs at least ${count(end)}.`);
  };
  checkReaches(dataStart);
  const { __metadata__, ...entries } = parseAs(
    files,
    name,
    await blob.slice(LENGTH_BYTES, dataStart).text(),
    tableSchema,
  );
  const table = Object.entries(entries);
  checkReaches(dataStart + table.reduce((last, [, entry]) => Math.max(last, entry.data_offsets[1]), 0));
  return { table, data: blob.slice(dataStart) };
}

const widened = new Map<'F16', Uint32Array>();

function bitsOf(type: Tensor['type'], bytes: ArrayBuffer): Uint16Array | Uint32Array {
  if (type !== 'F16') return type === 'BF16' ? new Uint16Array(bytes) : new Uint32Array(bytes);
  const table = remembered(widened, type, () => {
    return new Uint32Array(Float32Array.from({ length: 2 ** 16 }, (_, half) => halfValue(half)).buffer);
  });
  return new Uint32Array(new Uint16Array(bytes)).map((half) => table[half] as number);
}

function halfValue(half: number): number {
  const [sign, exponent, fraction] = [half >> 15 ? -1 : 1, (half >> 10) & 31, (half & 1023) / 1024];
  if (exponent === 31) return Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15));
}

function allFinite(bits: Uint16Array | Uint32Array): boolean {
  const exponent = bits instanceof Uint16Array ? 0x7f80 : 0x7f800000;
  for (let index = 0; index < bits.length; index++) if (((bits[index] as number) & exponent) === exponent) return false;
  return true;
}
