// Makes a class's file out of the one file. vite.one-file.ts marks the scripts that this takes out or swaps.
import standard from '../../../../public/workshop/standard.json';
import { required } from '../../../base/required';
import { pack } from '../../../scenario/link';
import type { Pack } from '../../../tools/workshop/schema';
import { withoutKey } from '../../../tools/workshop/without-key';
import { CLASS_TAG, isOneFile, ONE_FILE_NAME } from '../../shell/edition';
import type { BuiltInClass } from '../workshop/use-classroom';

/** The one file as it was before the app ran. */
declare const unopened: Document;

export async function learnersEdition(builtIn: BuiltInClass): Promise<string> {
  const page = await oneFile();
  for (const script of page.querySelectorAll('[data-for-trainers]')) script.remove();
  // Only as much of the standard set as tells it from an edited copy.
  const rules = withoutKey(standard as unknown as Pack, { hints: false });
  const challenges = rules.challenges.map((challenge) => ({ ...challenge, debrief: '-' }));
  const json = JSON.stringify({ ...rules, challenges }).replaceAll('<', '\\x3C');
  required(page.getElementById('standard-set'), 'standard set').textContent = `self.standardSet = ${json};`;
  page.head.append(Object.assign(page.createElement('meta'), { name: CLASS_TAG, content: pack(builtIn) }));
  return `<!doctype html>\n${page.documentElement.outerHTML}\n`;
}

async function oneFile(): Promise<Document> {
  if (isOneFile) return unopened.cloneNode(true) as Document;
  const response = await fetch(ONE_FILE_NAME);
  if (!response.ok) throw new Error(`${ONE_FILE_NAME} could not be fetched from this site (HTTP ${response.status})`);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!page.getElementById('standard-set')) throw new Error(`this site has no ${ONE_FILE_NAME}. Run npm run build`);
  return page;
}
