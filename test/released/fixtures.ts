// Each folder of fixtures/ holds what that commit's build gave. Add to it, and never edit or record it again.
// NAME.json is a file that a user could have kept, and NAME.outcomes.json is what `kvlab run` made of it.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const pathOf = (name) => join(import.meta.dirname, 'fixtures', name);
export const released = (name, reviver?) => JSON.parse(readFileSync(pathOf(name), 'utf8'), reviver);

/** As `folder/name`, with no extension. */
export const namesIn = (...folders) =>
  folders.flatMap((folder) => [
    ...new Set(readdirSync(pathOf(folder)).map((file) => `${folder}/${file.split('.')[0]}`)),
  ]);
