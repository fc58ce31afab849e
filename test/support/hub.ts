// The tiny model, as a folder and as Hugging Face would serve it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { scratch } from './command';
import { tinyBlobs } from './tiny-llama';

export const REVISION = 'a'.repeat(40);

/** An environment with no hub but ours, and none of the developer's own settings or tokens. */
export const usingOnly = (hub, cache) => ({
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) => (/^(?:HF_|HUGGING)/.test(name) ? [[name, undefined]] : [])),
  ),
  HF_HOME: join(scratch, 'no-home'),
  HF_HUB_CACHE: join(scratch, cache),
  HF_ENDPOINT: hub.url,
});

const bytesOf = async (blobs) =>
  new Map(await Promise.all(Array.from(blobs, async ([name, blob]) => [name, Buffer.from(await blob.arrayBuffer())])));

export async function tinyFolder(name = 'tiny', blobs = tinyBlobs()) {
  const folder = join(scratch, name);
  mkdirSync(folder, { recursive: true });
  for (const [file, bytes] of await bytesOf(blobs)) writeFileSync(join(folder, file), bytes);
  return folder;
}

/**
 * Serves test/tiny on loopback. Set `spoil` to `cut`, `short` or `flipped` to spoil the weights on their way, and `token`
 * to make it private. Each of `refusals`, a status and its headers, answers one request in place of the hub.
 */
export async function startHub() {
  const files = await bytesOf(tinyBlobs());
  const entryOf = ([path, bytes]) => ({
    type: 'file',
    path,
    size: bytes.length,
    oid: createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex'),
    lfs: path.endsWith('.safetensors') ? { oid: createHash('sha256').update(bytes).digest('hex') } : undefined,
  });
  const hub = { fetched: [], spoil: undefined, token: undefined, refusals: [] };
  const server = createServer((request, response) => {
    const path = request.url.split('?')[0];
    const name = path.replace(`/test/tiny/resolve/${REVISION}/`, '');
    const bytes = files.get(name);
    response.setHeader('access-control-allow-origin', '*');
    if (hub.refusals.length > 0) return response.writeHead(...hub.refusals.shift()).end();
    if (hub.token && request.headers.authorization !== `Bearer ${hub.token}`) return response.writeHead(401).end();
    if (path === '/api/models/test/tiny/revision/main') return response.end(JSON.stringify({ sha: REVISION }));
    if (path === `/api/models/test/tiny/tree/${REVISION}`) return response.end(JSON.stringify([...files].map(entryOf)));
    if (!bytes) return response.writeHead(404).end();
    hub.fetched.push(name);
    const spoil = name.endsWith('.safetensors') && hub.spoil;
    if (spoil === 'cut') return response.write(bytes.subarray(0, 50_000), () => response.destroy());
    if (spoil === 'short') return response.end(bytes.subarray(0, 50_000));
    return response.end(spoil === 'flipped' ? bytes.map((byte, at) => (at === 50_000 ? byte ^ 1 : byte)) : bytes);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(hub, { url: `http://127.0.0.1:${server.address().port}`, stop: () => void server.close() });
}
