import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { saved } from './command';
import { button, download, shows } from './page';

export const WORKSHOP = '#v=1&view=workshop';
export const check = async (page, words) => {
  await button(page, 'Check').click();
  await shows(page.locator('.feedback'), words);
};

/** Makes one on the trainer's Set up sheet, and gives its address. */
export async function learnersEdition(page) {
  const html = readFileSync(await download(page, 'Make the learners’ edition'), 'utf8');
  return pathToFileURL(saved('learners.html', html)).href;
}
