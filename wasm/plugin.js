import { readFile } from 'node:fs/promises';
import { meteredQuickJs } from './quickjs.js';

const QUERY = '?assembly';
const compiled = new Map();

/** The Vite plugins for all the WebAssembly that the source imports. */
export const webAssembly = () => [assemblyScript(), meteredQuickJs()];

/** `import bytes from './kernels.ts?assembly'` compiles that AssemblyScript, so no binary is kept in the repository. */
const assemblyScript = () => ({
  name: 'assemblyscript',
  enforce: 'pre',
  load(id) {
    if (!id.endsWith(QUERY)) return undefined;
    if (!compiled.has(id)) compiled.set(id, compile(id.slice(0, -QUERY.length)));
    return compiled.get(id);
  },
  watchChange: (path) => void compiled.delete(path + QUERY),
});

async function compile(path) {
  const source = await readFile(path, 'utf8');
  const { compileString } = await import('assemblyscript/asc');
  const options = { optimizeLevel: 3, runtime: 'stub', enable: ['simd'], importMemory: true, noAssert: true };
  const { binary, error, stderr } = await compileString(source, options);
  if (error || !binary) throw new Error(`${path} did not compile:\n${stderr}`);
  return `export default new Uint8Array([${binary.join()}]);`;
}
