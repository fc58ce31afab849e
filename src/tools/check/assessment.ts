import { required } from '../../base/required';
import type { Settings } from './facts';
import type { Node, Survey } from './node';

export const LEVELS = ['risk', 'unknown', 'note'] as const;

/** In the order that they should be done. The first takes one restart, and closes the lengths that leak. */
export const REMEDY_KINDS = [
  'context',
  'truncation',
  'upgrade',
  'hold',
  'look back',
  'find out',
  'hangs',
  'timers',
  'detectors',
  'router',
  'watch',
  'cache',
] as const;

export interface Remedy {
  kind: (typeof REMEDY_KINDS)[number];
  text: string;
  /** Exactly what to type: a flag, a variable or a command. */
  flag?: string;
}

export interface Finding {
  /** Programs match on these, so none is ever renamed. */
  id:
    | 'length-leak'
    | 'placeholder-bug'
    | 'rejected-requests'
    | 'auto-truncate'
    | 'capacity'
    | 'hang'
    | 'late-write'
    | 'mixed-releases'
    | 'hold-timer'
    | 'hold-outcomes'
    | 'detector'
    | 'router'
    | 'prefix-cache'
    | 'vllm-handoff'
    | 'unread'
    | 'conflict'
    | 'missing'
    | 'no-leak-path';
  level: (typeof LEVELS)[number];
  /** An index into the nodes. */
  node: number;
  message: string;
  /** What to change, or for an unknown, how to find out. */
  remedies: Remedy[];
  /** The settings that would settle an unknown. */
  needs: (keyof Settings)[];
  /** The prompt lengths that it is about, inclusive. */
  promptTokens: { from: number; to: number } | null;
  /** Built-in scenarios that show the failure. */
  scenarios: string[];
}

export interface Assessment extends Survey {
  result: 'risk' | 'unknown' | 'ok';
  findings: Finding[];
}

export type Found = Pick<Finding, 'id' | 'level' | 'message'> & Partial<Finding>;

export type Rule = (node: Node, survey: Survey) => Iterable<Found>;

/** The nodes whose rejected requests may have been given others' text. */
export function suspectNodes({ findings, nodes }: Assessment): Node[] {
  return findings.filter(({ id }) => id === 'rejected-requests').map(({ node }) => required(nodes[node], 'node'));
}
