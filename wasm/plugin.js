import { basename, dirname } from 'node:path';
import { meteredQuickJs } from './quickjs.js';

const QUERY = /\?assembly(-threads)?$/;
const compiled = new Map();

/** The Vite plugins for all the WebAssembly that the source imports. */
export const webAssembly = () => [assemblyScript(), meteredQuickJs()];

/**
 * `import bytes from './kernels.ts?assembly'` compiles that AssemblyScript, so no binary is kept in the repository.
 * With `?assembly-threads` it is for a shared memory.
 */
const assemblyScript = () => ({
  name: 'assemblyscript',
  enforce: 'pre',
  load(id) {
    if (!QUERY.test(id)) return undefined;
    if (!compiled.has(id)) compiled.set(id, compile(id.replace(QUERY, ''), id.endsWith('threads')));
    return compiled.get(id);
  },
  watchChange: () => compiled.clear(),
});

async function compile(path, hasThreads) {
  const { main } = await import('assemblyscript/asc');
  const flags = [
    '-O3',
    '--runtime',
    'stub',
    '--enable',
    'simd',
    '--importMemory',
    '--noAssert',
    '--outFile',
    'out.wasm',
  ];
  const threads = hasThreads ? ['--enable', 'threads', '--sharedMemory', '--maximumMemory', '65536'] : [];
  let binary;
  const writeFile = (_, contents) => {
    binary = contents;
  };
  const { error, stderr } = await main([basename(path), '--baseDir', dirname(path), ...flags, ...threads], {
    writeFile,
  });
  if (error || !binary) throw new Error(`${path} did not compile:\n${stderr}`);
  return `export default new Uint8Array([${binary.join()}]);`;
}
