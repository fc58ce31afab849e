// A model's files from Hugging Face, kept in the browser's cache storage where there is any.

import { sha1 } from '@noble/hashes/legacy.js';
import { sha256 } from '@noble/hashes/sha2.js';
import type { CreateHash, Download } from '../../../models/hub/download';
import { download, isIntact } from '../../../models/hub/download';
import { listModel } from '../../../models/hub/listing';
import { HUB_URL, type Hub } from '../../../models/hub/request';
import type { ModelFiles } from '../../../models/transformer/files';
import { fileError } from '../../../models/transformer/files';

const CACHE_NAME = 'kv-leak-lab.models.v1';

/** Hashing takes most of a load's time, so this is where a cancel is heard. */
export function hashingUntil(signal: AbortSignal | undefined): CreateHash {
  return (algorithm) => {
    const hash = (algorithm === 'sha1' ? sha1 : sha256).create();
    return {
      update(bytes) {
        signal?.throwIfAborted();
        hash.update(bytes);
      },
      digest: () => hash.digest(),
    };
  };
}

export async function storedFiles(
  id: string,
  { onWait, ...watch }: Pick<Download, 'signal' | 'onProgress'> & Pick<Hub, 'onWait'>,
): Promise<ModelFiles> {
  const createHash = hashingUntil(watch.signal);
  const hub = { hubUrl: HUB_URL, onWait };
  const listing = await listModel(id, hub, watch.signal);
  // A page on plain http or from a file has no such storage, and a full disk refuses it. Then nothing is kept.
  const cache = await globalThis.caches?.open(CACHE_NAME).catch(() => undefined);
  return {
    place: id,
    sizes: new Map(Array.from(listing.files, ([name, { size }]) => [name, size])),
    async open(name) {
      const file = listing.files.get(name);
      if (!file) throw fileError({ place: id }, name, 'is missing.');
      const key = `${HUB_URL}/blobs/${file.hash}`;
      const kept = await cache
        ?.match(key)
        .then((found) => found?.blob())
        .catch(() => undefined);
      if (kept && (await isIntact(kept, file, createHash))) return kept;
      const chunks: Uint8Array<ArrayBuffer>[] = [];
      for await (const chunk of download(name, { listing, hub, createHash, ...watch })) chunks.push(chunk);
      const blob = new Blob(chunks);
      await cache?.put(key, new Response(blob)).catch(() => undefined);
      return blob;
    },
  };
}
