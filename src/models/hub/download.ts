import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { required } from '../../base/required';
import type { HubFile, Listing } from './listing';
import { fetchFrom, type Hub, hubError, reasonOf } from './request';

/** Node has its own, which is many times quicker than a page's. */
export type CreateHash = (algorithm: 'sha1' | 'sha256') => { update(bytes: Uint8Array): unknown; digest(): Uint8Array };

const SLICE_BYTES = 2 ** 23;

export interface Download {
  listing: Listing;
  hub: Hub;
  createHash: CreateHash;
  signal?: AbortSignal;
  onProgress(name: string, bytes: number, size: number): void;
}

/** Ends without an error only if every byte came, and was right. So keep nothing until it has ended. */
export async function* download(name: string, job: Download): AsyncIterable<Uint8Array<ArrayBuffer>> {
  const { listing, hub, signal } = job;
  const { id, revision } = listing;
  const file = required(listing.files.get(name), name);
  const check = new HashCheck(file, job.createHash);
  const response = await fetchFrom(hub, `${hub.hubUrl}/${id}/resolve/${revision}/${name}`, { signal }).catch(
    (error) => {
      throw hubError(id, hub, error);
    },
  );
  if (!response.body) throw hubError(id, hub, new Error('the answer was empty'));
  if (response.headers.get('content-type')?.startsWith('text/html'))
    throw hubError(id, hub, new Error('a web page came in its place, as from a proxy or a login portal'));
  const failed = (what: string): Error =>
    inputError(`The download of ${name} ${what}. None of it was kept. Try again.`, id);
  const cut = (): string => `was cut off after ${count(check.bytes)} of ${count(file.size)} bytes`;
  try {
    for await (const chunk of chunksOf(response.body)) {
      check.add(chunk);
      if (check.bytes > file.size) break;
      job.onProgress(name, check.bytes, file.size);
      yield chunk;
    }
  } catch (error) {
    throw failed(`${cut()} (${reasonOf(error)})`);
  }
  if (check.bytes < file.size) throw failed(cut());
  if (!check.passes()) throw failed('is damaged: its hash is not the published one');
}

export async function isIntact(blob: Blob, file: HubFile, createHash: CreateHash): Promise<boolean> {
  if (blob.size !== file.size) return false;
  const check = new HashCheck(file, createHash);
  // In slices, as a stream from memory never lets a worker hear its messages.
  for (let at = 0; at < blob.size; at += SLICE_BYTES)
    check.add(new Uint8Array(await blob.slice(at, at + SLICE_BYTES).arrayBuffer()));
  return check.passes();
}

/** Safari cannot iterate over a stream. */
async function* chunksOf<Chunk>(stream: ReadableStream<Chunk>): AsyncIterable<Chunk> {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

class HashCheck {
  bytes = 0;
  private readonly hash: ReturnType<CreateHash>;

  constructor(
    private readonly file: HubFile,
    createHash: CreateHash,
  ) {
    const fromGit = file.hash.length === 40;
    this.hash = createHash(fromGit ? 'sha1' : 'sha256');
    if (fromGit) this.hash.update(utf8ToBytes(`blob ${file.size}\0`));
  }

  add(chunk: Uint8Array): void {
    this.bytes += chunk.length;
    this.hash.update(chunk);
  }

  passes(): boolean {
    return bytesToHex(this.hash.digest()) === this.file.hash;
  }
}
