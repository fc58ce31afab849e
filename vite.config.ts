import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import ranks from 'gpt-tokenizer/bpeRanks/r50k_base';
import { Marked } from 'marked';
import { build, defineConfig, type Plugin, type Rolldown, type UserConfig } from 'vite';
import { viteSingleFile } from 'vite-plugin-singlefile';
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
  // The source imports the built-in scenarios, which the dev server allows only outside its public folder.
  publicDir: building && '../../public',
  plugins: [docsAsHtml, webAssembly()],
  // Lets the worker fetch its rarer parts later.
  worker: { format: 'es', plugins: () => [webAssembly(), vocabularyAsText] },
  build: {
    outDir: '../../dist/web',
    emptyOutDir: true,
    license: { fileName: LICENCES },
    // The worker carries the tokenizer's vocabulary.
    chunkSizeWarningLimit: 900,
    // Or every scale would bring the formats of dates with it.
    rolldownOptions: { treeshake: { moduleSideEffects: [{ test: /d3-time/, sideEffects: false }] } },
  },
});

/** From file:// only a classic worker made from a blob will start. */
const inlineWorker: Plugin = {
  name: 'inline-worker',
  enforce: 'pre',
  resolveId(source, importer) {
    return source.endsWith('?worker') ? this.resolve(`${source}&inline`, importer) : undefined;
  },
};

/** Learners get no solver, and only as much of the standard set as tells it from an edited copy. */
const withoutAnswers: Plugin = {
  name: 'without-answers',
  enforce: 'pre',
  load(id) {
    if (id.endsWith('/worker/trainer-tools.ts')) return 'export {};';
    if (!id.endsWith('/workshop/standard.json')) return undefined;
    const blanks: Record<string, unknown> = { try: undefined, hints: [], debrief: '-' };
    return JSON.stringify(JSON.parse(readFileSync(id, 'utf8')), (field, value) =>
      field in blanks ? blanks[field] : value,
    );
  },
};

const singlePage = (forPage: Plugin[], forWorker: Plugin[]): UserConfig => ({
  root: 'src/web',
  publicDir: false,
  plugins: [docsAsHtml, inlineWorker, viteSingleFile(), ...forPage],
  worker: { plugins: () => [webAssembly(), vocabularyAsText, ...forWorker] },
  build: { outDir: '../../node_modules/.cache/one-file', emptyOutDir: true },
});

function withLicences(files: { fileName: string; source?: unknown }[]): string {
  const page = files.find(({ fileName }) => fileName === 'index.html')?.source;
  if (!page) throw new Error('The one-file build made no page');
  const licences = ['LICENSE', `dist/web/${LICENCES}`].map((path) => readFileSync(path, 'utf8')).join('\n');
  return `${page}<!--\n${licences.replaceAll('--', '- -')}\n-->\n`;
}

/** Built after the site, which offers it for download. It carries the learners' build, for the trainer to add a class to. */
function oneFileEdition(): Plugin {
  let learners: ReturnType<typeof build>;
  return {
    name: 'one-file-edition',
    buildStart() {
      learners = build({ mode: 'learners', logLevel: 'warn', build: { write: false } });
    },
    writeBundle: {
      order: 'post',
      async handler(_options, bundle) {
        const blank = gzipSync(withLicences(((await learners) as Rolldown.RolldownOutput).output), { level: 9 });
        const carried = `<script type="text/plain" id="learners-edition">${blank.toString('base64')}</script>`;
        const page = withLicences(Object.values(bundle));
        const end = page.lastIndexOf('</body>');
        writeFileSync('dist/kv-leak-lab.html', page.slice(0, end) + carried + page.slice(end));
        copyFileSync('dist/kv-leak-lab.html', 'dist/web/kv-leak-lab.html');
      },
    },
  };
}

function page(mode: string, building: boolean): UserConfig {
  if (mode === 'learners') return singlePage([], [withoutAnswers]);
  return mode === 'one-file' ? singlePage([oneFileEdition()], []) : site(building);
}

export default defineConfig(({ command, mode, isSsrBuild }) => ({
  ...(isSsrBuild ? forNode : page(mode, command === 'build')),
  // Its default entry is UMD, which cannot be bundled.
  resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
}));
