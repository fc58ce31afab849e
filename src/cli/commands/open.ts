import { existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { Command } from 'commander';
import open from 'open';
import sirv from 'sirv';
import { inputError } from '../../base/errors';
import { ISOLATION_HEADERS } from '../../base/isolation';
import { createLocalServer, listen, MAX_PORT } from '../../node/listen';
import { wholeNumber } from '../options';

/** A fixed port keeps the address, and with it saved links, the same from day to day. */
const USUAL_PORT = 4680;

export const openCommand = new Command('open')
  .description('serve the page on loopback and open it in a browser')
  .option('--port <number>', `default: ${USUAL_PORT}, or any free port if that is taken`, wholeNumber(0, MAX_PORT))
  .option('--no-browser', 'only print the address')
  .action(async ({ port, browser }: { port?: number; browser: boolean }) => {
    // Relative to the built command, dist/cli/kvlab.js.
    const site = fileURLToPath(new URL(/* @vite-ignore */ '../web/', import.meta.url));
    if (!existsSync(site)) throw inputError('The page is not built. Run: npm run build');
    // `dev` looks files up on each request, so that a rebuild needs no restart.
    const files = sirv(site, { dev: true, etag: true });
    const server = createLocalServer((request, response) => {
      // sirv trusts a range's numbers, and no file here is large enough to need one.
      delete request.headers.range;
      response.setHeaders(new Map(Object.entries(ISOLATION_HEADERS)));
      files(request, response);
    });
    const address = await (port === undefined
      ? listen(server, USUAL_PORT).catch(() => listen(server, 0))
      : listen(server, port));
    console.log(`KV Leak Lab is at ${address}/ (Ctrl+C stops it)`);
    if (!browser) return;
    // With no browser to open, the printed address is enough.
    const opener = await open(address).catch(() => undefined);
    opener?.on('error', () => undefined);
  });
