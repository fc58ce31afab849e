import type { Node, Settings } from './node';

export interface Finding {
  /** Programs match on these, so none is ever renamed. */
  id:
    | 'length-leak'
    | 'placeholder-bug'
    | 'capacity'
    | 'late-write'
    | 'detector'
    | 'unread'
    | 'conflict'
    | 'missing'
    | 'no-leak-path';
  level: 'risk' | 'unknown' | 'note';
  /** An index into the nodes. */
  node: number;
  message: string;
  /** What to change, or for an unknown, how to find out. */
  advice: string | null;
  /** The settings that would settle an unknown. */
  needs: (keyof Settings)[];
  /** The prompt lengths at risk, inclusive. */
  promptTokens: { from: number; to: number } | null;
}

export interface Assessment {
  result: 'risk' | 'unknown' | 'ok';
  nodes: Node[];
  findings: Finding[];
}
