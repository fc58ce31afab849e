import { required } from '../../base/required';
import type { Settings } from './facts';
import type { Node, Survey } from './node';

const LEVELS = ['risk', 'unknown', 'note'] as const;

type Levelled = Pick<Finding, 'level'>;
export const byLevel = (a: Levelled, b: Levelled): number => LEVELS.indexOf(a.level) - LEVELS.indexOf(b.level);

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

/** The ids of findings, under the question that each bears on. Programs match on these, so none is ever renamed. */
export const QUESTIONS = {
  'the files settle it': [
    'unread',
    'missing',
    'conflict',
    'router',
    'version',
    'partly-read',
    'not-assessed',
    'scenario',
  ],
  'the pool holds the context': ['capacity', 'hang'],
  'a rejected request is not run': [
    'length-leak',
    'placeholder-bug',
    'rejected-requests',
    'auto-truncate',
    'no-leak-path',
  ],
  'pages are held until writes land': [
    'late-write',
    'mixed-releases',
    'hold-timer',
    'hold-outcomes',
    'vllm-handoff',
    'unread-variables',
    'alarm',
  ],
  precautions: ['detector', 'prefix-cache', 'key-collision', 'host-salt', 'host-load'],
} as const;

export const FINDING_IDS = Object.values(QUESTIONS).flat();

export interface Finding {
  id: (typeof FINDING_IDS)[number];
  level: (typeof LEVELS)[number];
  /** An unknown that the user has chosen to live with. It no longer decides the result. */
  accepted: boolean;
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

/** The nodes whose rejected requests may have been given others' text. */
export function suspectNodes({ findings, nodes }: Assessment): Node[] {
  return findings.filter(({ id }) => id === 'rejected-requests').map(({ node }) => required(nodes[node], 'node'));
}
