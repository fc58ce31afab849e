// What each SGLang release protects, from its source and its maintainers' write-up of 2026-10-26.
import { compare, explain } from '@renovatebot/pep440';
import type { Rejection } from '../../protocol/config';
import type { Settings } from './facts';

type Backend = Settings['transferBackend'];

export interface Release {
  /** It stands for every version from this one to the next row's. */
  from: string;
  rejection: Rejection;
  /** `partial` is opt-in, and only for aborts that decode starts. */
  hold: 'none' | 'partial' | 'default';
  /** Where the hold covers every kind of failure. */
  holdsOn: Backend[];
  /** Where a send that failed is not acknowledged as drained. */
  drainsTruly: Backend[];
  hasChecksum: boolean;
  /** A prompt as long as the limit is served. Before, it was the shortest that was rejected. */
  limitIsInclusive: boolean;
  /** It has the metric of how holds ended. */
  countsHolds: boolean;
  /** Nodes with different forms do not understand each other's acknowledgements. */
  acknowledgements: 'plain' | 'with a generation';
}

const ALL: Backend[] = ['mooncake', 'nixl', 'mori'];

const CHANGES: (Partial<Release> & Pick<Release, 'from'>)[] = [
  {
    from: '0.0.1',
    rejection: 'placeholder',
    hold: 'none',
    holdsOn: [],
    drainsTruly: [],
    hasChecksum: false,
    limitIsInclusive: false,
    countsHolds: false,
    acknowledgements: 'plain',
  },
  { from: '0.5.19', hold: 'partial' },
  { from: '0.5.20', rejection: 'after-forward' },
  { from: '0.5.21', rejection: 'at-admission', hold: 'default', holdsOn: ['mooncake', 'nixl'], hasChecksum: true },
  { from: '0.5.22', holdsOn: ALL, drainsTruly: ['mooncake'], acknowledgements: 'with a generation', countsHolds: true },
  { from: '0.5.23', drainsTruly: ALL },
  { from: '1.0.1', limitIsInclusive: true },
];

/** The newest releases whose source was read. A later one may have other flags, defaults and bugs. */
export const NEWEST = { sglang: '1.0.1', vllm: '0.36.0' };

/** Before this, vLLM's prefix cache used Python's own hash, whose keys can collide (CVE-2025-25183). */
export const VLLM_SOUND_KEYS = '0.7.2';

const RELEASES: Release[] = CHANGES.map((_, row) => Object.assign({}, ...CHANGES.slice(0, row + 1)));

export function firstWith(has: (release: Release) => boolean): string {
  return (RELEASES.find(has) ?? (RELEASES.at(-1) as Release)).from;
}

export const LEAK_ENDS = firstWith(({ rejection }) => rejection !== 'placeholder');

/** Drops a build suffix, which is free text. */
export function parseVersion(text: string): string | undefined {
  const parsed = text.length < 100 ? explain(text.trim()) : null;
  return parsed?.release.length === 3 ? parsed.public : undefined;
}

/** One release; two for a pre-release, which may or may not have its changes; all if the version is unknown. */
function releasesOf(version: string | undefined): Release[] {
  const base = explain(version)?.base_version;
  if (!version || !base) return RELEASES;
  const [low, high] = [version, base].map((each) => RELEASES.findLastIndex(({ from }) => compare(from, each) <= 0));
  // A build from source with no tag is 0.0.0.
  return low === undefined || low < 0 ? RELEASES : RELEASES.slice(low, (high ?? low) + 1);
}

/** Undefined where the version does not settle it. */
export function traitOf<Trait>(version: string | undefined, trait: (release: Release) => Trait): Trait | undefined {
  const [first, ...others] = releasesOf(version).map(trait);
  return others.every((other) => other === first) ? first : undefined;
}

/** By release number alone, so a post-release is no newer than its release. */
export const isNewer = (a: string, b: string): boolean => compare(explain(a)?.base_version ?? a, b) > 0;

export function oldest<Versioned extends { value: string }>(versions: readonly Versioned[]): Versioned | undefined {
  return versions.toSorted((a, b) => compare(a.value, b.value))[0];
}
