// fixtures/ holds what version 1 gave, at commit a558590. Add to it, and never edit or record it again.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const pathOf = (name) => join(import.meta.dirname, 'fixtures', name);
export const released = (name) => JSON.parse(readFileSync(pathOf(name), 'utf8'));
export const namesIn = (folder) => [...new Set(readdirSync(pathOf(folder)).map((file) => file.split('.')[0]))];
