/** Made by wasm/quickjs.js. */
declare module 'virtual:quickjs' {
  import type { EmscriptenModuleLoader, QuickJSEmscriptenModule } from 'quickjs-emscripten-core';

  /** The WebAssembly, as raw DEFLATE in base64. */
  export const deflated: string;
  const loader: EmscriptenModuleLoader<QuickJSEmscriptenModule>;
  export default loader;
}
