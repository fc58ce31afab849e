import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';

export const casePath = (name) => resolve(`test/cases/${name}.json`);
export const caseFile = (name) => JSON.parse(readFileSync(casePath(name), 'utf8'));
