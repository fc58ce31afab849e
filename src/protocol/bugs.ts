// Mistakes that real engines have made, which a lane can be given. Each disturbs only a key, a wait or a free.
// To find one in the code, search for its name.

export const BUGS = [
  'host-key-unsalted',
  'load-not-awaited',
  'load-error-ignored',
  'store-target-unlocked',
  'load-source-unlocked',
  'key-omits-adapter',
  'key-untagged',
  'key-trusts-image-id',
  'step-not-awaited',
  'zeroing-not-awaited',
  'chunk-sent-early',
  'source-freed-early',
] as const;

export type Bug = (typeof BUGS)[number];

export function hasBug({ bugs }: { bugs?: readonly Bug[] }, bug: Bug): boolean {
  return bugs?.includes(bug) ?? false;
}
