import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { deflateRawSync } from 'node:zlib';

const ID = 'virtual:quickjs';
const TICKS_A_BEAT = 4_096;
let built;

/**
 * QuickJS asks whether to stop only between statements, so one call such as `text.indexOf(other)` could run for days.
 * This build also counts every function and loop of its C code, and calls the import `meter.beat` as they mount up.
 */
export const meteredQuickJs = () => ({
  name: 'metered-quickjs',
  resolveId: (id) => (id === ID ? `\0${ID}` : undefined),
  load(id) {
    if (id !== `\0${ID}`) return undefined;
    built ??= build();
    return built;
  },
});

async function build() {
  const wasm = createRequire(import.meta.url).resolve('@jitl/quickjs-wasmfile-release-sync/wasm');
  const loader = await readFile(join(dirname(wasm), 'emscripten-module.browser.mjs'), 'utf8');
  const deflated = deflateRawSync(await withMeter(await readFile(wasm)), { level: 9 }).toString('base64');
  // We hand the loader its module, so it must not bring the unmetered file along.
  return `${loader.replaceAll('import.meta.url', '""')}\nexport const deflated = "${deflated}";`;
}

async function withMeter(binary) {
  const { default: binaryen } = await import('assemblyscript/binaryen');
  const { i32, none, Features } = binaryen;
  const features = Features.SignExt | Features.NontrappingFPToInt | Features.BulkMemory | Features.BulkMemoryOpt;
  const module = binaryen.readBinary(binary, features);
  module.setFeatures(features);
  module.runPasses(['log-execution']);
  module.removeFunction('log_execution');
  module.addFunctionImport('beat', 'meter', 'beat', none, none);
  module.addGlobal('ticks', i32, true, module.i32.const(0));
  const ticks = () => module.global.get('ticks', i32);
  const tick = module.block(null, [
    module.global.set('ticks', module.i32.add(ticks(), module.i32.const(1))),
    module.if(
      module.i32.eqz(module.i32.and(ticks(), module.i32.const(TICKS_A_BEAT - 1))),
      module.call('beat', [], none),
    ),
  ]);
  module.addFunction('log_execution', i32, none, [], tick);
  // Drops the number that each call passes, which would add a twentieth to the download.
  module.runPasses(['dae', 'vacuum', 'reorder-functions']);
  return module.emitBinary();
}
