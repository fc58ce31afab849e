// Hugging Face's usual cache, laid out as its own clients lay it out, so that each finds what the other fetched.

import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, openAsBlob } from 'node:fs';
import { link, mkdir, readdir, readFile, readlink, rename, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { getHFHubCachePath, getRepoFolderName } from '@huggingface/hub';
import { InputError, inputError } from '../../base/errors';
import { megabytes } from '../../base/format';
import { required } from '../../base/required';
import type { Download } from '../../models/hub/download';
import { download, isIntact } from '../../models/hub/download';
import type { HubFile, Listing } from '../../models/hub/listing';
import { COMMIT, FILE_HASH, listModel, PINNED } from '../../models/hub/listing';
import type { Hub } from '../../models/hub/request';
import type { ModelFiles } from '../../models/transformer/files';
import { blobAt, reasonFor } from '../files';
import type { ReportProgress } from '../progress';
import { announce } from '../progress';
import { isOffline, usersHub } from './settings';

/** Smaller files are fetched without a word. */
const WORTH_SAYING_BYTES = 10e6;
const PARTIAL = '.kvlab-partial';
/** A partial file that has not grown for this long was left by a process that was killed. */
const ABANDONED_MS = 600_000;

export async function cachedFiles(id: string, progress: ReportProgress): Promise<ModelFiles> {
  const folder = join(getHFHubCachePath(), getRepoFolderName({ type: 'model', name: id }));
  const hub = await usersHub();
  const listing = await findListing(id, hub, folder);
  const onProgress: Download['onProgress'] = (name, bytes, size) =>
    progress(() => `fetching ${name}, ${megabytes(bytes)} of ${megabytes(size)}`);
  return {
    place: id,
    sizes: new Map(Array.from(listing.files, ([name, { size }]) => [name, size])),
    open: (name) => openCached(name, folder, { listing, hub, createHash, onProgress }),
  };
}

/** Without the hub, a model is what it was when last fetched. */
async function findListing(id: string, hub: Hub, folder: string): Promise<Listing> {
  if (id === PINNED.id) return PINNED;
  const kept = await lastFetched(id, folder).catch(() => undefined);
  if (isOffline()) return kept ?? Promise.reject(notCached(id, 'It'));
  return listModel(id, { ...hub, impatient: kept !== undefined }).catch((error) => kept ?? Promise.reject(error));
}

async function lastFetched(id: string, folder: string): Promise<Listing> {
  const revision = (await readFile(join(folder, 'refs', 'main'), 'utf8')).trim();
  if (!COMMIT.test(revision)) throw new Error('The cache names no commit');
  const files = new Map<string, HubFile>();
  for (const name of await readdir(join(folder, 'snapshots', revision))) {
    const path = join(folder, 'snapshots', revision, name);
    const blob = await blobAt(path);
    // Only the first link names the hash: a blob may itself be a link, into a store that goes by another hash.
    // Where links cannot be made, a file stands under its own name, and its hash is not known.
    const hash = basename(await readlink(path).catch(() => ''));
    if (blob) files.set(name, { size: blob.size, hash: FILE_HASH.test(hash) ? hash : '' });
  }
  if (![...files.keys()].some((name) => name.endsWith('.safetensors'))) throw new Error('The cache has no weights');
  return { id, revision, files };
}

function notCached(id: string, what: string): Error {
  return inputError(`${what} is not in the cache, and HF_HUB_OFFLINE forbids fetching it.`, id);
}

async function openCached(name: string, folder: string, job: Download): Promise<Blob> {
  const { id, revision, files } = job.listing;
  const file = files.get(name);
  if (!file) throw inputError(`${name} is missing.`, id);
  const path = join(folder, 'snapshots', revision, name);
  await removeAbandoned(join(folder, 'blobs'));
  const kept = await blobAt(path);
  if (kept && (file.hash === '' || (await isIntact(kept, file, createHash)))) return kept;
  if (kept) announce(`The cache’s copy of ${name} is damaged, and must be fetched again.`);
  if (isOffline()) throw notCached(id, kept ? `An undamaged copy of ${name}` : name);
  try {
    await fetchInto(folder, name, path, job);
  } catch (error) {
    throw error instanceof InputError
      ? error
      : inputError(`Cannot write to the cache: ${reasonFor(error)}. Set HF_HOME to another folder.`, folder);
  }
  return openAsBlob(path);
}

/** A file gets its name only once it is whole and its hash is right. */
async function fetchInto(folder: string, name: string, path: string, job: Download): Promise<void> {
  const { id, revision, files } = job.listing;
  const file = required(files.get(name), name);
  const blob = join(folder, 'blobs', file.hash);
  for (const each of [blob, path]) await mkdir(dirname(each), { recursive: true });
  // Another revision may have the same file.
  const shared = await blobAt(blob);
  if (!shared || !(await isIntact(shared, file, createHash))) {
    if (file.size >= WORTH_SAYING_BYTES)
      announce(`Fetching ${name} of ${id} (${megabytes(file.size)}), once, into ${folder}`);
    const fetchTo = (partial: string): Promise<void> => pipeline(download(name, job), createWriteStream(partial));
    await replace(blob, fetchTo, shared ? rename : nameUnlessTaken);
  }
  await replace(path, (partial) => symlink(relative(dirname(path), blob), partial).catch(() => rename(blob, partial)));
  if (id === PINNED.id) return;
  await mkdir(join(folder, 'refs'), { recursive: true });
  await replace(join(folder, 'refs', 'main'), (partial) => writeFile(partial, revision));
}

/** All at once, so that two processes can fetch side by side. */
async function replace(path: string, make: (partial: string) => Promise<void>, name = rename): Promise<void> {
  const partial = `${path}.${randomUUID()}${PARTIAL}`;
  try {
    await make(partial);
    await name(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

/** If another process has finished first, its copy stays: it may be reading that one, which would fail if it were swapped. */
const nameUnlessTaken: typeof rename = (partial, path) =>
  link(partial, path).catch(({ code }) => (code === 'EEXIST' ? undefined : rename(partial, path)));

async function removeAbandoned(folder: string): Promise<void> {
  for (const name of (await readdir(folder).catch(() => [])).filter((each) => each.endsWith(PARTIAL))) {
    const found = await stat(join(folder, name)).catch(() => undefined);
    if (found && Date.now() - found.mtimeMs > ABANDONED_MS) await rm(join(folder, name)).catch(() => undefined);
  }
}
