import { defineConfig, type UserConfig } from 'vite';

/** Every dependency but Dawn is bundled, so the installed package needs nothing else. */
const commandLine: UserConfig = {
  publicDir: false,
  ssr: { noExternal: true, external: ['webgpu'] },
  build: {
    target: 'node20',
    outDir: 'dist/cli',
    license: { fileName: 'third-party-licences.md' },
    rolldownOptions: { input: 'src/cli/kvlab.ts', output: { codeSplitting: false } },
  },
};

const page = (building: boolean): UserConfig => ({
  root: 'src/web',
  base: './',
  // The source imports the built-in scenarios, which the dev server allows only outside its public folder.
  publicDir: building && '../../public',
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    license: { fileName: 'third-party-licences.md' },
    // The worker carries the tokenizer's vocabulary.
    chunkSizeWarningLimit: 800,
  },
});

export default defineConfig(({ command, isSsrBuild }) => ({
  ...(isSsrBuild ? commandLine : page(command === 'build')),
  // Its default entry is UMD, which cannot be bundled.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
}));
