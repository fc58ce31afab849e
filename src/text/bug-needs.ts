// What a lane must have for each bug to act on.
import type { Bug } from '../protocol/bugs';
import type { EngineConfig } from '../protocol/config';
import { hostPages } from '../protocol/fleet';

const PARTS = {
  'a prefix cache': ({ prefixCache }) => prefixCache === true,
  'a host tier': (config) => hostPages(config) > 0,
  'async scheduling': ({ asyncScheduling }) => asyncScheduling === true,
  'zeroing on release': ({ defences }) => defences.zeroOnRelease,
  'pushed transfers': ({ transfer }) => transfer !== 'pull',
} satisfies Record<string, (config: EngineConfig) => boolean>;

export const NEEDS: Record<Bug, keyof typeof PARTS> = {
  'host-key-unsalted': 'a host tier',
  'load-not-awaited': 'a host tier',
  'load-error-ignored': 'a host tier',
  'store-target-unlocked': 'a host tier',
  'load-source-unlocked': 'a host tier',
  'key-omits-adapter': 'a prefix cache',
  'key-untagged': 'a prefix cache',
  'key-trusts-image-id': 'a prefix cache',
  'step-not-awaited': 'async scheduling',
  'zeroing-not-awaited': 'zeroing on release',
  'chunk-sent-early': 'pushed transfers',
  'source-freed-early': 'pushed transfers',
};

/** To follow a bug's name, so that a clean run is not taken for proof that it is harmless. */
export function ifIdle(bug: Bug, config: EngineConfig): string {
  return PARTS[NEEDS[bug]](config) ? '' : ` (idle without ${NEEDS[bug]})`;
}
