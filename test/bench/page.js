import { gzipSync } from 'node:zlib';

/** Opens the story with an empty cache. The weight is all that it had fetched by the first picture, gzipped. */
export async function firstPicture(browser, url) {
  const context = await browser.newContext({ viewport: { width: 1366, height: 768 } });
  const fetched = new Set();
  context.on('request', (request) => fetched.add(request.url()));
  const page = await context.newPage();
  await page.addInitScript(() => {
    globalThis.firstPictureMs = new Promise((resolve) => {
      const look = () =>
        document.querySelector('[data-picture]') ? resolve(performance.now()) : requestAnimationFrame(look);
      look();
    });
  });
  await page.goto(url);
  const ms = await page.evaluate(() => globalThis.firstPictureMs);
  await context.close();
  let gzipBytes = 0;
  for (const address of fetched) gzipBytes += gzipSync(await (await fetch(address)).arrayBuffer()).length;
  return { ms, gzipBytes };
}
