// Which files a model has on Hugging Face, and what each must hash to.

import { listFiles, modelInfo } from '@huggingface/hub';
import { USUAL_MODEL } from '../../protocol/models';
import { fetchFrom, type Hub, hubError } from './request';

export interface HubFile {
  size: number;
  /** SHA-256 for a large file, and git's own SHA-1 for a small one. The usual cache names its blobs by these. */
  hash: string;
}

export interface Listing {
  id: string;
  /** A commit. */
  revision: string;
  files: ReadonlyMap<string, HubFile>;
}

export const COMMIT = /^[0-9a-f]{40}$/;
export const FILE_HASH = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** The built-in scenarios' replies depend on exactly these bytes. */
export const PINNED: Listing = {
  id: USUAL_MODEL.id,
  revision: '12fd25f77366fa6b3b4b768ec3050bf629380bac',
  files: new Map([
    ['config.json', { size: 861, hash: '36293b6099200eb8aeb55ae2c01bca2ba46d80d0' }],
    ['generation_config.json', { size: 132, hash: 'da6c4d71a43aa7e6f785bdbb28ea5025438a73fa' }],
    ['tokenizer.json', { size: 2_104_556, hash: 'f922b1797f0c88e71addc8393787831f2477a4bd' }],
    ['tokenizer_config.json', { size: 3_764, hash: '8c7b22013909450429303ed10be4398bd63f5457' }],
    [
      'model.safetensors',
      { size: USUAL_MODEL.weightBytes, hash: '5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c' },
    ],
  ]),
};

/** Any model but the pinned one is taken as its main branch now stands. */
export async function listModel(id: string, hub: Hub, signal?: AbortSignal): Promise<Listing> {
  if (id === PINNED.id) return PINNED;
  const access = {
    hubUrl: hub.hubUrl,
    // The library refuses a token that is not Hugging Face's own, and a mirror's may not be.
    fetch: ((url, init) => fetchFrom(hub, url, { ...init, signal })) as typeof fetch,
  };
  const files = new Map<string, HubFile>();
  try {
    const { sha: revision } = await modelInfo({ name: id, revision: 'main', additionalFields: ['sha'], ...access });
    if (!COMMIT.test(revision)) throw new Error('the hub named no commit');
    for await (const { type, path, size, oid, lfs } of listFiles({ repo: id, revision, ...access })) {
      const hash = lfs?.oid ?? oid ?? '';
      // Both become parts of paths in the cache.
      if (type === 'file' && /^\w[\w.-]*$/.test(path) && FILE_HASH.test(hash)) files.set(path, { size, hash });
    }
    return { id, revision, files };
  } catch (error) {
    throw hubError(id, hub, error);
  }
}
