import { inputError } from '../../base/errors';

export async function bytesOf(file: Blob): Promise<Uint8Array> {
  const contents = await file.arrayBuffer().catch(() => {
    throw inputError('It cannot be read. If it is a folder, or has changed, choose the file again.');
  });
  return new Uint8Array(contents);
}
