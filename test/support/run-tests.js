// `npm test` and `npm run test:slow`: gets a browser, builds what the end-to-end tests drive, and runs Vitest.
import { spawnSync } from 'node:child_process';
import { findOrInstallBrowser } from './browser.js';

try {
  console.log(`Browser: ${findOrInstallBrowser()}`);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}

const VITE = 'node_modules/vite/bin/vite.js';
for (const command of [
  [VITE, 'build', '--logLevel', 'warn'],
  [VITE, 'build', '--mode', 'one-file', '--logLevel', 'warn'],
  [VITE, 'build', '--ssr', '--logLevel', 'warn'],
  ['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)],
]) {
  const { status } = spawnSync(process.execPath, command, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}
