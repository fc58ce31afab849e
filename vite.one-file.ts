// Builds the whole app as one HTML file that opens from a disk, where no module can be fetched.
// The page and its worker share one set of chunks. Each is a script of its own, so that a trainer's can be taken out.
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import type { Plugin, UserConfig } from 'vite';

const OUT = 'dist/kv-leak-lab.html';
const CACHE = 'node_modules/.cache/one-file';
const FOR_TRAINERS = /\/views\/trainer\/|\/worker\/trainer-tools\.ts$/;
const STANDARD = 'public/workshop/standard.json';

/** Runs in the page, and again in the worker. */
const LOADER = `self.chunks = {};
self.loadChunk = (name) => {
  const chunk = chunks[name.replace("./", "")];
  if (!chunk.module) chunk(loadChunk, (chunk.module = { exports: {} }), chunk.module.exports);
  return chunk.module.exports;
};`;

/** From file:// only a classic worker made from a blob will start. */
const WORKER = `export default function () {
  const scripts = Array.from(document.querySelectorAll("script[data-shared]"), ({ text }) => text + "\\n");
  return new Worker(URL.createObjectURL(new Blob([...scripts, 'loadChunk("worker.js")'], { type: "text/javascript" })));
}`;

/** An HTML parser would end the script at a tag in it, and swap a NUL for another character. */
const script = (attributes: string, code: string): string =>
  `<script ${attributes}>${code.replace(/<(?=\/script|script|!--)/gi, '\\x3C').replaceAll('\0', '\\x00')}</script>`;

function onePage(licencesFile: string): Plugin {
  return {
    name: 'one-page',
    enforce: 'pre',
    resolveId: (source) => (source.endsWith('?worker') ? '\0start-the-lab' : undefined),
    load(id) {
      if (id === '\0start-the-lab') return WORKER;
      // A learners' edition swaps it for a copy with no answers.
      return id.endsWith(STANDARD) ? { code: 'export default self.standardSet;', moduleType: 'js' } : undefined;
    },
    writeBundle(_options, bundle) {
      const files = Object.values(bundle);
      const styles = files.flatMap((file) =>
        file.type === 'asset' && file.fileName.endsWith('.css') ? `<style>${file.source}</style>` : [],
      );
      const chunks = files.flatMap((file) => {
        if (file.type !== 'chunk') return [];
        const isForTrainers = file.moduleIds.some((id) => FOR_TRAINERS.test(id) && !id.endsWith('.css'));
        const code = `chunks["${file.fileName}"] = function (require, module, exports) {${file.code}\n};`;
        return script(`data-shared${isForTrainers ? ' data-for-trainers' : ''}`, code);
      });
      const standard = JSON.stringify(JSON.parse(readFileSync(STANDARD, 'utf8')));
      // The site's own build would list only the page's libraries, and none of its worker's.
      copyFileSync(`${CACHE}/${licencesFile}`, `dist/web/${licencesFile}`);
      const licences = ['LICENSE', `dist/web/${licencesFile}`].map((path) => readFileSync(path, 'utf8')).join('\n');
      const scripts = [
        script('data-shared', LOADER),
        script('data-shared id="standard-set"', `self.standardSet = ${standard};`),
        ...chunks,
        `<!--\n${licences.replaceAll('--', '- -')}\n-->`,
        script('id="start"', 'self.unopened = document.cloneNode(true); loadChunk("page.js");'),
      ];
      const page = readFileSync('src/web/index.html', 'utf8')
        .replace('</head>', () => `${styles.join('')}</head>`)
        .replace(/<script type="module".*<\/script>/, () => scripts.join('\n'));
      writeFileSync(OUT, page);
      // The site offers it for download.
      copyFileSync(OUT, 'dist/web/kv-leak-lab.html');
    },
  };
}

export const oneFile = (plugins: UserConfig['plugins'], licencesFile: string): UserConfig => ({
  publicDir: false,
  plugins: [onePage(licencesFile), plugins],
  build: {
    outDir: CACHE,
    license: { fileName: licencesFile },
    cssCodeSplit: false,
    modulePreload: false,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 900,
    rolldownOptions: {
      input: { page: 'src/web/main.tsx', worker: 'src/web/worker/lab.ts' },
      // Only Vite's helper for preloading has it, and nothing here is preloaded.
      transform: { define: { 'import.meta': '{}' } },
      output: {
        format: 'cjs',
        dynamicImportInCjs: false,
        entryFileNames: '[name].js',
        chunkFileNames: '[name].js',
      },
    },
  },
});
