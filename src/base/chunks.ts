// A file as a stream of bytes, which may be gzipped.
import { concatBytes } from '@noble/hashes/utils.js';
import { inputError } from './errors';
import { count } from './format';

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Gzip is known by its first two bytes, whatever the file's name. Any other file passes through. */
export async function* unpacked(chunks: Chunks, limitBytes: number): AsyncIterable<Uint8Array> {
  const packed: Uint8Array<ArrayBuffer>[] = [];
  let isGzip: boolean | undefined;
  for await (const chunk of chunks) {
    isGzip ??= chunk[0] === 0x1f && chunk[1] === 0x8b;
    if (isGzip) packed.push(chunk as Uint8Array<ArrayBuffer>);
    else yield chunk;
  }
  if (isGzip) yield* gunzipped(new Blob(packed), limitBytes);
}

async function* gunzipped(packed: Blob, limitBytes: number): AsyncIterable<Uint8Array> {
  const reader = packed.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  const next = () =>
    reader.read().catch(() => {
      throw inputError('The file is compressed, and cannot be unpacked. Was it cut off?');
    });
  let bytes = 0;
  try {
    for (let read = await next(); !read.done; read = await next()) {
      bytes += read.value.length;
      if (bytes > limitBytes)
        throw inputError(`Unpacked, the file is over the limit of ${count(limitBytes / 2 ** 20)} MiB.`);
      yield read.value;
    }
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

export async function joined(chunks: Chunks): Promise<Uint8Array> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return all.length === 1 && all[0] ? all[0] : concatBytes(...all);
}
