// Writing a command's files, so that nothing that was there is lost.
import { fstatSync, openAsBlob, type Stats } from 'node:fs';
import { access, constants, readlink, realpath, stat, writeFile } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { InputError, inputError } from '../base/errors';
import { reasonFor } from '../node/files';
import { BEGINNING_BYTES, OUTPUT_KINDS, type Outputs } from './output-kinds';

/** Call it before the work starts. In `--junit *.json`, the shell gives the flag a file that was meant to be read. */
export async function guardOutputs(inputs: readonly string[], outputs: Outputs): Promise<void> {
  const read = await Promise.all(inputs.map((path) => (path === '-' ? fstatSync(0) : stat(path).catch(() => null))));
  const taken = new Map<string, string>();
  for (const [kind, { flag, name, beginning }] of Object.entries(OUTPUT_KINDS)) {
    const path = outputs[kind as keyof Outputs];
    if (path === undefined) continue;
    if (path === '') throw inputError('needs the name of a file to write.', flag);
    await writing(path, async () => {
      const there = await stat(path).catch(ifAbsent);
      if (there?.isDirectory() || path.endsWith(sep)) throw inputError('Cannot write it: it is a folder.', path);
      if (there?.isFile() && read.some((input) => isSameFile(input, there)))
        throw inputError('is the input file, and would be lost. Choose another name for the output.', path);
      if (there && (!there.isFile() || standardStream(there))) return;

      const target = await targetOf(path);
      if (taken.has(target)) throw inputError(`is also the ${taken.get(target)} file. Choose another name.`, flag);
      taken.set(target, flag);
      if (there?.size && !beginning.test(await beginningOf(target)))
        throw inputError(`is not ${name}, and would be lost. Give ${flag} another name, or delete this file.`, path);
      await checkWritable(target);
    });
  }
}

/** A file is written whole or not at all. A pipe or a device cannot be replaced, so it is written to. */
export function writeOutput(path: string, text: string | Iterable<string>): Promise<void> {
  return writing(path, async () => {
    const there = await stat(path).catch(ifAbsent);
    const stream = there && standardStream(there);
    // Always a stream: given a string, `atomically` takes a short write for a whole one.
    const source = Readable.from(text);
    if (stream) for await (const piece of source) stream.write(piece);
    else if (there && !there.isFile()) await writeFile(path, source);
    else await replaceFile(await targetOf(path), source);
  });
}

async function replaceFile(target: string, source: Readable): Promise<void> {
  // Loading it hooks signals, after which Ctrl-C would wait for a busy search to end.
  const atomically = await import('atomically');
  // Its hook would also make a limit on file size kill the process, where Node only fails the write.
  process.removeAllListeners('SIGXFSZ').on('SIGXFSZ', () => undefined);
  await Promise.all([atomically.writeFile(target, source), finished(source)]);
}

async function writing(path: string, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    throw error instanceof InputError ? error : inputError(`Cannot write it: ${reasonFor(error)}.`, path);
  }
}

function ifAbsent(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT') throw error;
}

function isSameFile(one: Stats | null, other: Stats): boolean {
  return one?.dev === other.dev && one.ino === other.ino;
}

/** `/dev/stdout` may lead to a file, which then holds the command's own output too. */
function standardStream(file: Stats): NodeJS.WriteStream | undefined {
  // Windows numbers no pipe or device, so all would look alike.
  return [process.stdout, process.stderr].find(({ fd }) => file.ino !== 0 && isSameFile(fstatSync(fd), file));
}

/** Like `realpath`, for a file that need not exist yet. So a link to such a file is followed, and not replaced. */
async function targetOf(path: string): Promise<string> {
  const real = await realpath(path).catch(ifAbsent);
  if (real !== undefined) return real;
  if (dirname(path) === path) return path;
  const folder = await targetOf(dirname(path));
  const link = await readlink(path).catch(() => undefined);
  if (link === undefined) return join(folder, basename(path));
  return targetOf(isAbsolute(link) ? link : folder + sep + link);
}

async function beginningOf(path: string): Promise<string> {
  await access(path, constants.R_OK);
  return (await openAsBlob(path)).slice(0, BEGINNING_BYTES).text();
}

/** The new file is made beside the old one, so the nearest folder that exists must be writable too. */
async function checkWritable(target: string): Promise<void> {
  await access(target, constants.W_OK).catch(ifAbsent);
  let folder = dirname(target);
  while (folder !== dirname(folder) && !(await stat(folder).catch(ifAbsent))) folder = dirname(folder);
  await access(folder, constants.W_OK).catch((error) => {
    throw inputError(`Cannot write in this folder: ${reasonFor(error)}.`, folder);
  });
}
