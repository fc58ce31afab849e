// `npm run animate`: plays the incident on the built page, and saves it as the README's animated PNG.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { chromium } from 'playwright';
import sirv from 'sirv';
import UPNG from 'upng-js';
import { findOrInstallBrowser, QUIET_FLAGS } from './browser.js';

const SIZE = { width: 1200, height: 600 };
const FRAME_MS = 100;
const ENDING_MS = 4_000;
const COLOURS = 256;

const server = createServer(sirv('dist/web')).listen(0, '127.0.0.1');
await once(server, 'listening');
const browser = await chromium.launch({ executablePath: findOrInstallBrowser(), args: QUIET_FLAGS });
try {
  const page = await browser.newPage({ viewport: SIZE });
  await page.clock.install();
  const open = (fields) => page.goto(`http://127.0.0.1:${server.address().port}/#v=1&embed=1&stage=1&${fields}`);
  await open('scene=limit');
  const longPromptSent = Math.floor(await page.getByLabel('Moment in the simulation').inputValue());
  await open(`scene=verdict&step=${longPromptSent}`);
  await page.locator('.scene-verdict .lane').first().waitFor();
  // The page's clock is ours, so that a slow screenshot drops no frame.
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 1_000);
  await page.keyboard.press('k');
  const frames = [];
  do {
    await page.clock.runFor(FRAME_MS);
    frames.push(UPNG.toRGBA8(UPNG.decode(await page.screenshot({ animations: 'disabled' })))[0]);
  } while (await page.getByRole('button', { name: 'Pause' }).count());
  // The ending goes first, as that frame is all that some viewers show.
  frames.unshift(frames.pop());
  const delays = frames.map(() => FRAME_MS).with(0, ENDING_MS);
  writeFileSync('docs/story.png', new Uint8Array(UPNG.encode(frames, SIZE.width, SIZE.height, COLOURS, delays)));
  console.log(`docs/story.png: ${frames.length} frames`);
} finally {
  await browser.close();
  server.close();
}
