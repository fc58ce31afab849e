import { required } from '../../base/required';
import type { ModelFiles } from '../transformer/files';
import { fileError } from '../transformer/files';
import { WEIGHTS_FILE } from '../transformer/safetensors';
import type { CreateHash } from './download';
import { isIntact } from './download';
import { PINNED } from './listing';

export interface Folder extends ModelFiles {
  /** What to call its model. */
  name: string;
}

/**
 * A user's own files, standing in for the model `id`. They may be any model's, so results name the folder.
 * Only weights that look like the pinned ones can be checked, and then they must be.
 */
export function folderFor(id: string, place: string, blobs: ReadonlyMap<string, Blob>, createHash: CreateHash): Folder {
  const pinned = required(PINNED.files.get(WEIGHTS_FILE), 'pinned weights');
  const isPinned = id === PINNED.id && blobs.get(WEIGHTS_FILE)?.size === pinned.size;
  return {
    name: isPinned ? id : `the model in ${place}`,
    place,
    sizes: new Map(Array.from(blobs, ([name, { size }]) => [name, size])),
    async open(name) {
      const blob = blobs.get(name);
      if (!blob) throw fileError({ place }, name, 'is missing.');
      if (!isPinned || name !== WEIGHTS_FILE || (await isIntact(blob, pinned, createHash))) return blob;
      throw fileError(
        { place },
        name,
        `is damaged: its hash is not that of ${id}. If it is another model, give that one’s id.`,
      );
    },
  };
}
