import { button, shows } from './page';

export const WORKSHOP = '#v=1&view=workshop';
export const check = async (page, words) => {
  await button(page, 'Check').click();
  await shows(page.locator('.feedback'), words);
};
