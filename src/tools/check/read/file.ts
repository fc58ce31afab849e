// One file, of any kind, as what it says about nodes. No error from here quotes it, as any part of it may be a key.

import { concatBytes } from '@noble/hashes/utils.js';
import { inputError } from '../../../base/errors';
import { decodeText, refuseArchive } from '../../../base/text';
import { readJsonFile } from '../../../scenario/json';
import { LIMITS } from '../../../scenario/limits';
import { checkScenario } from '../../../scenario/plan';
import type { Facts, Observation, Reading } from '../facts';
import { END_OF_FLAGS, readArgument } from './arguments';
import { Found, nameOfSource, readUnplacedHold, withoutComments } from './found';
import { LogReader } from './log';
import { looksLikeManifest, readManifests } from './manifests';
import { readScenario } from './scenario';
import { linesFrom, Shell } from './shell';

const MAX_SCRIPT_CHARACTERS = 2 ** 18;
/** Helm, Jinja, and the usual ways to write "fill this in". */
const TEMPLATE =
  /\{[{%]|(?<![<\w\\|])<[a-zA-Z][\w .:/-]{0,80}\w>|\b__[A-Z_]{2,80}__\b|[@%][A-Z_]{3,80}[@%]|\b(CHANGE|REPLACE)_?ME\b/;

/** A file of up to 16 MiB may be of any kind. A larger one is a log, and is read as it arrives. */
export async function readFile(
  file: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<Reading> {
  const found = new Found();
  const log = new LogReader(found);
  const held: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    if (bytes === 0) refuseArchive(decodeText(chunk.subarray(0, 4)));
    held.push(chunk);
    bytes += chunk.length;
    if (bytes > LIMITS.fileBytes) for (const each of held.splice(0)) log.read(decodeText(each), false);
  }
  const whole = held.length === 1 && held[0] ? held[0] : concatBytes(...held);
  const contents = decodeText(whole);
  if (bytes <= LIMITS.fileBytes && contents.trim() === '') throw inputError('The file is empty.');
  const text = contents.replace(contents.includes('\n') ? /\r\n/g : /\r/g, '\n');
  const isParsed = readManifests(text, found) || readScript(file, text, found);
  if (isParsed) readUnplacedHold(text, found);
  else log.read(text, true);
  const commands = found.observations.filter(({ source }) => source === 'command' || source === 'config');
  if (commands.length > 0 && (TEMPLATE.test(withoutComments(text)) || (!isParsed && looksLikeManifest(text))))
    commands.forEach(doubtTheRest);
  return log.isScenario && held.length > 0
    ? readScenario(file, checkScenario(readJsonFile(whole)))
    : readingOf(file, found);
}

/** What a template or a broken manifest shows may be only a part, so nothing that it leaves out is at its default. */
function doubtTheRest({ facts, line }: Observation): void {
  for (const [name, { inferred }] of Object.entries(facts)) if (inferred) delete facts[name as keyof Facts];
  Object.assign(facts, readArgument(END_OF_FLAGS, 'false', line));
  facts.variablesHidden = { value: true, line, source: 'a template' };
}

/** False if it is no script, or starts nothing that we know. */
function readScript(file: string, text: string, found: Found): boolean {
  const isScript = text.startsWith('#!') || /\.(sh|bash|slurm|sbatch)$/.test(file);
  if (!isScript || text.length > MAX_SCRIPT_CHARACTERS || text.includes('server_args=')) return false;
  const shell = new Shell();
  shell.read(text, linesFrom(text, 1));
  shell.finish();
  found.observations.push(...shell.observations);
  found.hasRouter = shell.hasRouter;
  return shell.observations.length > 0;
}

function readingOf(file: string, { observations, shared, hasRouter, isUnderstood, names }: Found): Reading {
  const placed = (facts: Facts): Facts =>
    Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, { ...fact, file }]));
  if (observations.length + Object.keys(shared).length === 0 && !hasRouter && !isUnderstood && !/\.env$/.test(file))
    observations.push({ engine: null, source: 'log', line: 1, facts: {}, identifiers: {} });
  for (const observation of observations) {
    observation.facts = placed(observation.facts);
    for (const request of observation.rejected ?? []) request.file = file;
  }
  observations.sort((a, b) => a.line - b.line);
  return { file, observations, shared: placed(shared), hasRouter, names: [...names, nameOfSource(file)] };
}
