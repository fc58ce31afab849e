// The one file carries a second build of the page, without the trainer's parts. A class is added to that.
import { gunzipSync, strFromU8, strToU8 } from 'fflate';
import { pack } from '../../../scenario/link';
import { isOneFile, ONE_FILE_NAME } from '../../shell/edition';
import { type BuiltInClass, CLASS_TAG } from '../workshop/built-in-class';

const CHARSET = '<meta charset="utf-8">';

export async function learnersEdition(builtIn: BuiltInClass): Promise<string> {
  const blank = (await oneFile()).getElementById('learners-edition')?.textContent;
  if (!blank) throw new Error(`this site has no ${ONE_FILE_NAME}. Run npm run build`);
  const page = strFromU8(gunzipSync(strToU8(atob(blank), true)));
  // Packed, it is only letters, digits, - and _, so nothing that a trainer typed can become markup.
  return page.replace(CHARSET, `${CHARSET}<meta name="${CLASS_TAG}" content="${pack(builtIn)}">`);
}

async function oneFile(): Promise<Document> {
  if (isOneFile) return document;
  const response = await fetch(ONE_FILE_NAME);
  if (!response.ok) throw new Error(`${ONE_FILE_NAME} could not be fetched from this site (HTTP ${response.status})`);
  return new DOMParser().parseFromString(await response.text(), 'text/html');
}
