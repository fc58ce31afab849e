// One file, of any kind, as what it says about nodes. No error from here quotes it, as any part of it may be a key.
import { concatBytes } from '@noble/hashes/utils.js';
import { inputError } from '../../../base/errors';
import { countLines } from '../../../base/json-objects';
import { decodeText, refuseArchive } from '../../../base/text';
import { readJsonFile } from '../../../scenario/json';
import { LIMITS } from '../../../scenario/limits';
import { checkScenario } from '../../../scenario/plan';
import type { Facts, Observation, Reading } from '../facts';
import { bareObservation, explicit, HOLD_VARIABLE, isWritten, joinFacts, saysNothing } from '../facts';
import { END_OF_FLAGS, readArgument } from './arguments';
import { LogReader } from './log';
import { looksLikeManifest, nameOfSource, readManifests, TEMPLATE, withoutComments } from './manifests';
import { readScenario } from './scenario';
import { linesFrom, Shell } from './shell';

const MAX_SCRIPT_CHARACTERS = 2 ** 18;
const MENTION = new RegExp(`(?<!unset )\\b${HOLD_VARIABLE}\\b["']?[\\s,]*(?:(?:=|:|"?value"?:) *["']?(\\w*))?`, 'g');

/** A file of up to 16 MiB may be of any kind. A larger one is a log, and is read as it arrives. */
export async function readFile(
  file: string,
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): Promise<Reading> {
  const found: Reading = { file, observations: [], shared: {}, hasRouter: false, names: [nameOfSource(file)] };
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
  const isManifest = readManifests(text, found);
  const isParsed = isManifest || readScript(text, found);
  if (isParsed) readUnplacedHold(text, found);
  else log.read(text, true);
  const commands = found.observations.filter(isWritten);
  if (!isManifest && commands.length > 0)
    found.isTemplate = TEMPLATE.test(withoutComments(text)) || (!isParsed && looksLikeManifest(text));
  if (found.isTemplate) commands.forEach(doubtTheRest);
  return log.isScenario && held.length > 0 ? readScenario(file, checkScenario(readJsonFile(whole))) : finish(found);
}

/** What a template or a broken manifest shows may be only a part, so nothing that it leaves out is at its default. */
function doubtTheRest(command: Observation): void {
  const { facts, line } = command;
  const variablesHidden = { value: true, line, source: 'a template' };
  command.facts = { ...explicit(facts), ...readArgument(END_OF_FLAGS, 'false', line), variablesHidden };
}

/** False if it is no script, or starts nothing that we know. */
function readScript(text: string, found: Reading): boolean {
  const isScript = text.startsWith('#!') || /\.(sh|bash|slurm|sbatch)$/.test(found.file);
  if (!isScript || text.length > MAX_SCRIPT_CHARACTERS || text.includes('server_args=')) return false;
  const shell = new Shell();
  shell.read(text, linesFrom(text, 1));
  shell.finish();
  found.observations.push(...shell.observations);
  found.hasRouter = shell.hasRouter;
  return shell.observations.length > 0;
}

/**
 * A script or a manifest has more ways to set a variable than any reader follows. Missing the hold's could be a false pass.
 * What no node was seen to get may reach any.
 */
function readUnplacedHold(text: string, found: Reading): void {
  const placed = [found.shared, ...found.observations.map(({ facts }) => facts)];
  if (placed.some(({ deferredRelease }) => deferredRelease?.value === false)) return;
  let isPlaced = placed.some((facts) => facts.deferredRelease ?? facts.deferredReleaseHidden);
  const source = withoutComments(text);
  for (const { 1: value, index } of source.matchAll(MENTION)) {
    const { deferredRelease } = readArgument(HOLD_VARIABLE, value, 0);
    if (deferredRelease ? deferredRelease.value : isPlaced) continue;
    const facts = readArgument(HOLD_VARIABLE, value, 1 + countLines(source, 0, index));
    found.shared = joinFacts(found.shared, facts);
    if (deferredRelease) return;
    isPlaced = true;
  }
}

function finish(found: Reading): Reading {
  const { file, observations } = found;
  const placed = (facts: Facts): Facts =>
    Object.fromEntries(Object.entries(facts).map(([name, fact]) => [name, { ...fact, file }]));
  if (saysNothing(found) && !found.isUnderstood && !/\.env$/.test(file))
    observations.push(bareObservation(null, 'log', 1));
  for (const observation of observations) {
    observation.facts = placed(observation.facts);
    for (const request of observation.rejected ?? []) request.file = file;
  }
  observations.sort((a, b) => a.line - b.line);
  return { ...found, shared: placed(found.shared) };
}
