import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { saved } from './command';
import { button, download, field, shows } from './page';

export const WORKSHOP = '#v=1&view=workshop';
export const check = async (page, words) => {
  await button(page, 'Check').click();
  await shows(page.locator('.feedback'), words);
};

export async function runCode(page, code, words) {
  await field(page, 'Your code').fill(code);
  await page.keyboard.press('Control+Enter');
  await page.locator('.verdict-of-code:not(:has(> small))').waitFor();
  await shows(page.locator('.feedback'), words);
}

/** Makes one on the trainer's Set up sheet, and gives its address. */
export async function learnersEdition(page) {
  const html = readFileSync(await download(page, 'Make the learners’ edition'), 'utf8');
  return pathToFileURL(saved('learners.html', html)).href;
}
