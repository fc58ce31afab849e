import { readFileSync } from 'node:fs';
import ranks from 'gpt-tokenizer/bpeRanks/r50k_base';
import { Marked } from 'marked';
import { defineConfig, type Plugin, type UserConfig } from 'vite';
import { ISOLATION_HEADERS } from './src/base/isolation.js';
import { oneFile } from './vite.one-file.js';
import { webAssembly } from './wasm/plugin.js';

const LICENCES = 'third-party-licences.md';

/** GPT-2's vocabulary comes as an array literal. As one string it gzips a tenth smaller, and parses sooner. */
const vocabularyAsText: Plugin = {
  name: 'vocabulary-as-text',
  transform: {
    filter: { id: /bpeRanks.r50k_base\.js$/ },
    handler() {
      const words = ranks.map((piece) => (typeof piece === 'string' && !piece.includes('\n') ? piece : ''));
      const others = Object.fromEntries([...ranks.entries()].filter(([rank]) => !words[rank]));
      return `export default Object.assign(${JSON.stringify(words.join('\n'))}.split('\\n'), ${JSON.stringify(others)});`;
    },
  },
};

const declarations: Plugin = {
  name: 'declarations',
  generateBundle() {
    this.emitFile({ type: 'asset', fileName: 'api.d.ts', source: readFileSync('src/node/contract.ts') });
  },
};

/** Every dependency but Dawn is bundled, so the installed package needs nothing else. */
const forNode: UserConfig = {
  publicDir: false,
  plugins: [webAssembly(), vocabularyAsText, declarations],
  ssr: { noExternal: true, external: ['webgpu'] },
  build: {
    target: 'node20',
    outDir: 'dist/cli',
    license: { fileName: LICENCES },
    emitAssets: true,
    rolldownOptions: { input: ['src/cli/kvlab.ts', 'src/api.ts'], output: { chunkFileNames: '[name]-[hash].js' } },
  },
};

/** The trainer's page shows the docs. There a link to a scenario's file opens it, and other local links are text. */
const docsAsHtml: Plugin = {
  name: 'docs-as-html',
  transform(markdown, id) {
    if (!id.endsWith('.md')) return undefined;
    const link = ({ href, text }: { href: string; text: string }): string => {
      const scenario = href.match(/scenarios\/([\w-]+)\.json$/)?.[1];
      return scenario ? `<a href="#v=1&view=sandbox&scenario=${scenario}">${text}</a>` : text;
    };
    return `export default ${JSON.stringify(new Marked({ renderer: { link } }).parse(markdown))};`;
  },
};

const site = (building: boolean): UserConfig => ({
  root: 'src/web',
  base: './',
  server: { headers: ISOLATION_HEADERS },
  // The source imports the built-in scenarios, which the dev server allows only outside its public folder.
  publicDir: building && '../../public',
  plugins: [docsAsHtml, webAssembly()],
  // Lets the worker fetch its rarer parts later.
  worker: { format: 'es', plugins: () => [webAssembly(), vocabularyAsText] },
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    // The worker carries the tokenizer's vocabulary.
    chunkSizeWarningLimit: 900,
    // Or every scale would bring the formats of dates with it.
    rolldownOptions: {
      treeshake: { moduleSideEffects: [{ test: /d3-time/, sideEffects: false }] },
      checks: { pluginTimings: false },
    },
  },
});

function page(mode: string, building: boolean): UserConfig {
  if (mode !== 'one-file') return site(building);
  return oneFile([docsAsHtml, webAssembly(), vocabularyAsText], LICENCES);
}

export default defineConfig(({ command, mode, isSsrBuild }) => ({
  ...(isSsrBuild ? forNode : page(mode, command === 'build')),
  // Its default entry is UMD, which cannot be bundled.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
}));
