// `npm run record`: runs real-leak with the real weights, and writes the run that its chapter opens on.
import { writeFileSync } from 'node:fs';
import { runnerImport } from 'vite';
import { assemblyScript } from '../../wasm/plugin.js';

const { module } = await runnerImport('./test/support/recording.ts', { publicDir: false, plugins: [assemblyScript()] });
writeFileSync(module.RECORDING, `${JSON.stringify(await module.recordChapter())}\n`);
console.log(`Wrote ${module.RECORDING}`);
