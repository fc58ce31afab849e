import { useMemo } from 'preact/hooks';
import type { Observation, Reading, Settings } from '../../../tools/check/facts';
import { type Node, type Survey, withOverrides } from '../../../tools/check/node';
import { survey } from '../../../tools/check/survey';
import { useRemembered } from '../../shell/hooks/use-remembered';

export interface KnownNodes {
  /** With what the user has added. */
  found: Survey;
  isExample: boolean;
  /** The same node before the user added anything. */
  asRead(node: Node): Node;
  /** The invented example never stays beside real files. */
  add(readings: Reading[], isExample: boolean): void;
  override(nodes: readonly Node[], settings: Partial<Settings>): void;
  remove(node: Node): void;
  clear(): void;
}

interface State {
  readings: Reading[];
  /** By observation, so that it stays with its node when files come and go. */
  overrides: Map<Observation, Partial<Settings>>;
  isExample: boolean;
}

const NOTHING: State = { readings: [], overrides: new Map(), isExample: false };

/** Holds the settings that were read, and never the text that they came from. */
export function useNodes(): KnownNodes {
  const [{ readings, overrides, isExample }, change] = useRemembered('nodes', NOTHING);
  const read = useMemo(() => survey(readings), [readings]);
  const nodes = read.nodes.map((node) =>
    withOverrides(node, Object.assign({}, ...node.observations.map((each) => overrides.get(each)))),
  );
  return {
    found: { ...read, nodes },
    isExample,
    asRead: (node) => read.nodes[nodes.indexOf(node)] ?? node,
    add: (more, isExample) =>
      change((before) => {
        const kept = before.isExample || isExample ? NOTHING : before;
        const all = [...kept.readings, ...more];
        // Throws here, and not at every later drawing, if they are too many.
        survey(all);
        return { ...kept, readings: all, isExample };
      }),
    override: (some, settings) =>
      change((before) => {
        const changed = some
          .flatMap(({ observations }) => observations)
          .map((each) => [each, { ...before.overrides.get(each), ...settings }] as const);
        return { ...before, overrides: new Map([...before.overrides, ...changed]) };
      }),
    remove: (node) =>
      change((before) => {
        const left = before.readings.flatMap((reading) => {
          const observations = reading.observations.filter((each) => !node.observations.includes(each));
          const isSpent =
            observations.length === 0 && (reading.observations.length > 0 || node.files.includes(reading.file));
          return isSpent ? [] : { ...reading, observations };
        });
        return { ...before, readings: left };
      }),
    clear: () => change(() => NOTHING),
  };
}
