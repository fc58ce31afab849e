import { resolve } from 'node:path';
import { runnerImport } from 'vite';
import { webAssembly } from '../../wasm/plugin.js';

/** Lets a plain Node script use the product's source, shaders and all. */
export async function importSource(path) {
  return (await runnerImport(resolve(path), { publicDir: false, plugins: [webAssembly()] })).module;
}
