import { sha256Hex } from '../../../base/hash';
import { countLines } from '../../../base/json-objects';
import { type Facts, HOLD_VARIABLE, joinFacts, type Observation } from '../facts';
import { readArgument } from './arguments';

/** What a reader has found in one file so far. */
export class Found {
  readonly observations: Observation[] = [];
  /** What is about no node in particular. */
  shared: Facts = {};
  hasRouter = false;
  /** Digests of the names of its ConfigMaps. */
  readonly names: string[] = [];
  /** It is a kind of file that we know, even if it says nothing that we need. */
  isUnderstood = false;
}

/** A digest of a ConfigMap's name, or of a file's without its folder. */
export const nameOfSource = (name: string): string => sha256Hex(name.replace(/.*[/\\]/, ''));

const MENTION = new RegExp(`(?<!unset )\\b${HOLD_VARIABLE}\\b["']?[\\s,]*(?:(?:=|:|"?value"?:) *["']?(\\w*))?`, 'g');

/** Keeps the lines where they are. Slurm's directives only look like comments. */
export function withoutComments(text: string): string {
  return text.replace(/(?<!\S)#(?!SBATCH).*/g, '');
}

/**
 * A script or a manifest has more ways to set a variable than any reader follows. Missing the hold's could be a false pass.
 * What no node was seen to get may reach any.
 */
export function readUnplacedHold(text: string, found: Found): void {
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
