import { combine, type Node, type Reading, type Settings, supply } from '../../../tools/check/node';
import { useRemembered } from '../../shell/hooks/use-remembered';

export interface KnownNodes {
  /** As their files describe them. */
  read: Node[];
  /** With what the user has added. */
  nodes: Node[];
  add(reading: Reading): void;
  tell(node: number, settings: Partial<Settings>): void;
  clear(): void;
}

const NOTHING: { readings: Reading[]; told: Record<number, Partial<Settings>> } = { readings: [], told: {} };

/** Holds the settings that were read, and never the text that they came from. */
export function useNodes(): KnownNodes {
  const [{ readings, told }, change] = useRemembered('nodes', NOTHING);
  const read = combine(readings);
  return {
    read,
    nodes: read.map((node, index) => supply(node, told[index] ?? {})),
    add: (reading) => change((before) => ({ ...before, readings: [...before.readings, reading] })),
    tell: (node, settings) =>
      change((before) => ({ ...before, told: { ...before.told, [node]: { ...before.told[node], ...settings } } })),
    clear: () => change(() => NOTHING),
  };
}
