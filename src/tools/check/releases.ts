// What each SGLang release protects, from its source and its maintainers' write-up of 2026-10-26.
import { compare, explain } from '@renovatebot/pep440';

/** The first release with each change. */
export const SINCE = {
  /** Sparse attention waits for a load from the hierarchical cache. */
  awaitedLoad: '0.5.11',
  /** A request's `cache_salt` reaches these keys. */
  saltIn: { cacheStorage: '0.5.20', lmcache: '0.5.21' },
  /** Deferred release is opt-in, and only for aborts that decode starts. */
  partialHold: '0.5.19',
  /** A rejected request no longer runs as a placeholder. */
  refusalAfterForward: '0.5.20',
  refusalAtAdmission: '0.5.21',
  defaultHold: '0.5.21',
  checksum: '0.5.21',
  /** The hold covers every kind of failure. */
  holdOn: { mooncake: '0.5.21', nixl: '0.5.21', mori: '0.5.22' },
  /** A send that failed is not acknowledged as drained. */
  trueDrainOn: { mooncake: '0.5.22', nixl: '0.5.23', mori: '0.5.23' },
  /** The metric of how holds ended. */
  holdCounts: '0.5.22',
  /** Acknowledgements carry a generation, and older nodes do not understand them. */
  generations: '0.5.22',
  /** A prompt as long as the limit is served. Before, it was the shortest that was rejected. */
  inclusiveLimit: '1.0.1',
  /** Prefill refuses a prompt that it could never begin. Before, that prompt hung. */
  noPrefillHang: '1.0.1',
};

/** The newest releases whose source was read. A later one may have other flags, defaults and bugs. */
export const NEWEST = { sglang: '1.0.1', vllm: '0.36.0' };

/** Before this, vLLM's prefix cache used Python's own hash, whose keys can collide (CVE-2025-25183). */
export const VLLM_SOUND_KEYS = '0.7.2';

/** Drops a build suffix, which is free text. */
export function parseVersion(text: string): string | undefined {
  const parsed = text.length < 100 ? explain(text.trim()) : null;
  return parsed?.release.length === 3 ? parsed.public : undefined;
}

/** Undefined where the version is unknown, or is a pre-release, which may or may not have its release's changes. */
export function isAtLeast(version: string | undefined, release: string): boolean | undefined {
  // A build from source with no tag is 0.0.0.
  if (!version || compare(version, '0.0.1') < 0) return undefined;
  if (compare(version, release) >= 0) return true;
  return compare(baseOf(version), release) >= 0 ? undefined : false;
}

const baseOf = (version: string): string => explain(version)?.base_version ?? version;

/** By release number alone, so a post-release is no newer than its release. */
export const isNewer = (a: string, b: string): boolean => compare(baseOf(a), b) > 0;

export function oldest<Versioned extends { value: string }>(versions: readonly Versioned[]): Versioned | undefined {
  return versions.toSorted((a, b) => compare(a.value, b.value))[0];
}
