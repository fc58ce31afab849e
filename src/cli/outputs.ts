// The files that commands write, and what they must never replace.
import { fstatSync, type Stats } from 'node:fs';
import { mkdir, stat, writeFile } from 'node:fs/promises';
import { dirname, extname, resolve } from 'node:path';
import { inputError } from '../base/errors';
import { decodeText } from '../base/text';
import { blobAt, reasonFor } from '../node/files';

/** How the file that each flag writes begins. */
const BEGINNINGS = {
  save: /^\{\s*"version": 1,\s*"title": "Your deployment"/,
  junit: /^<\?xml[^>]*>\s*<testsuite/,
  report: /^<!doctype html>/,
  csv: /^lane,response_line,/,
};
const BEGINNING_BYTES = 2 ** 20;

type Outputs = { [Flag in keyof typeof BEGINNINGS]?: string };

/**
 * Refuses an output that is an input, or another output. A command that takes many files also passes `readsAsInput`:
 * in `--save *.log` the shell gives the flag a file that was meant to be read.
 */
export async function guardOutputs(
  inputs: readonly string[],
  outputs: Outputs,
  readsAsInput?: (beginning: Uint8Array) => boolean | Promise<boolean>,
): Promise<void> {
  const read = await Promise.all(inputs.map((path) => (path === '-' ? fstatSync(0) : statOf(path))));
  const taken = new Map<string, string>();
  for (const flag of Object.keys(BEGINNINGS) as (keyof Outputs)[]) {
    const path = outputs[flag];
    if (path === undefined) continue;
    const other = taken.get(resolve(path));
    if (other) throw inputError(`is also the --${other} file. Choose another name.`, `--${flag}`);
    taken.set(resolve(path), flag);

    const there = await statOf(path);
    if (!there?.isFile()) continue;
    if (read.some((input) => input?.dev === there.dev && input.ino === there.ino))
      throw inputError('is the input file, and would be lost. Choose another name for the output.', path);
    if (!readsAsInput || there.size === 0) continue;
    const beginning = await beginningOf(path);
    if (BEGINNINGS[flag].test(decodeText(beginning))) continue;
    const isLikeAnInput = extname(path) !== '' && inputs.some((input) => extname(input) === extname(path));
    if (isLikeAnInput || (await readsAsInput(beginning)))
      throw inputError(`looks like an input, and would be lost. Give --${flag} the name of a file to write.`, path);
  }
}

function statOf(path: string): Promise<Stats | null> {
  return stat(path).catch(() => null);
}

async function beginningOf(path: string): Promise<Uint8Array> {
  try {
    return new Uint8Array((await (await blobAt(path))?.slice(0, BEGINNING_BYTES).arrayBuffer()) ?? []);
  } catch {
    throw inputError('is there already and cannot be read. Choose another name for the output.', path);
  }
}

export async function writeOutput(path: string, text: string | Iterable<string>): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text);
  } catch (error) {
    throw inputError(`Cannot write it: ${reasonFor(error)}.`, path);
  }
}
