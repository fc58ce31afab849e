// The traffic on which a defence's cost is measured.
import { remembered } from '../../base/collections';
import type { ScenarioFile } from '../../scenario/types';
import type { Defence } from './defences';

const LENGTHS = [4_000, 8_000, 12_000, 16_000, 8_000];
const OPENING_TOKENS = 2_000;
const workloads = new Map<string, ScenarioFile>();

/** Ordinary traffic of a realistic length, and one client that leaves while its pages are on the wire. */
export function costWorkload(defences: readonly Defence[]): ScenarioFile {
  const needs = (need: Defence['costsOnlyWith']): boolean =>
    defences.some(({ costsOnlyWith }) => costsOnlyWith === need);
  const [shares, fails] = [needs('a shared opening'), needs('a failed send')];
  const promptOf = (tokens: number, index: number) =>
    shares
      ? { prompt: ' the'.repeat(OPENING_TOKENS) + ` ${index}`.repeat(tokens - OPENING_TOKENS - 1) }
      : { prompt: '', padToTokens: tokens };
  return remembered(
    workloads,
    `${shares} ${fails}`,
    (): ScenarioFile => ({
      version: 1,
      deployment: {
        contextTokens: 16_384,
        pageTokens: 64,
        prefillPoolTokens: 32_768,
        decodePoolTokens: 32_768,
        prefixCache: shares,
      },
      requests: LENGTHS.map((tokens, index) => ({
        id: `request-${index}`,
        tenant: `tenant-${index}`,
        ...promptOf(tokens, index),
        maxTokens: 32,
        faults: index < LENGTHS.length - 1 ? [] : [fails ? { kind: 'fail-send' } : { kind: 'disconnect', afterMs: 55 }],
      })),
      lanes: [{ name: 'cost', rejection: 'placeholder', defences: { deferredRelease: fails } }],
    }),
  );
}
