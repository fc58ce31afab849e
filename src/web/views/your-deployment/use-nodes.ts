import { useMemo } from 'preact/hooks';
import type { Reading, Settings, Sighting } from '../../../tools/check/facts';
import { type Node, type Survey, supply } from '../../../tools/check/node';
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
  tell(nodes: readonly Node[], settings: Partial<Settings>): void;
  remove(node: Node): void;
  clear(): void;
}

interface State {
  readings: Reading[];
  /** By sighting, so that it stays with its node when files come and go. */
  told: Map<Sighting, Partial<Settings>>;
  isExample: boolean;
}

const NOTHING: State = { readings: [], told: new Map(), isExample: false };

/** Holds the settings that were read, and never the text that they came from. */
export function useNodes(): KnownNodes {
  const [{ readings, told, isExample }, change] = useRemembered('nodes', NOTHING);
  const read = useMemo(() => survey(readings), [readings]);
  const nodes = read.nodes.map((node) =>
    supply(node, Object.assign({}, ...node.sightings.map((each) => told.get(each)))),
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
    tell: (some, settings) =>
      change((before) => {
        const changed = some
          .flatMap(({ sightings }) => sightings)
          .map((each) => [each, { ...before.told.get(each), ...settings }] as const);
        return { ...before, told: new Map([...before.told, ...changed]) };
      }),
    remove: (node) =>
      change((before) => {
        const left = before.readings.flatMap((reading) => {
          const sightings = reading.sightings.filter((each) => !node.sightings.includes(each));
          const isSpent = sightings.length === 0 && (reading.sightings.length > 0 || node.files.includes(reading.file));
          return isSpent ? [] : { ...reading, sightings };
        });
        return { ...before, readings: left };
      }),
    clear: () => change(() => NOTHING),
  };
}
