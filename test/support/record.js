// `npm run record`: runs real-leak with the real weights, and writes the run that its chapter opens on.
import { writeFileSync } from 'node:fs';
import { importSource } from './import-source.js';

const { RECORDING, recordChapter } = await importSource('test/support/recording.ts');
writeFileSync(RECORDING, `${await recordChapter()}\n`);
console.log(`Wrote ${RECORDING}`);
