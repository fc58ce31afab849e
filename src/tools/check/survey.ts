// From what each file says to the nodes.
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { required } from '../../base/required';
import { type Facts, joinFacts, type Reading, type Settings, SOURCES } from './facts';
import { match, type Placed, place, stemOf } from './matching';
import { type Node, type Survey, withDerivedSizes, withOverrides } from './node';
import { oldest } from './releases';

export const MAX_NODES = 1_000;

/** `overrides` holds what the user says of each file, in order. */
export function survey(readings: readonly Reading[], overrides: readonly Partial<Settings>[] = []): Survey {
  const placed = place(readings, overrides);
  if (placed.length > SOURCES.length * MAX_NODES)
    throw inputError(`The files show over ${count(MAX_NODES)} nodes. Check them in parts.`);
  const groups = match(placed).sort((a, b) => firstOf(a.members).order - firstOf(b.members).order);
  const nodes = groups.map(({ members, replicas }) => {
    const first = firstOf(members);
    const sharesFile = groups.some(
      (other) => other.members !== members && firstOf(other.members).reading === first.reading,
    );
    const nodeless = readings.filter(({ observations }) => observations.length === 0);
    return withOverrides(
      nodeOf(members, replicas, sharesFile, nodeless),
      Object.assign({}, ...members.map((member) => member.overrides)),
    );
  });
  const [listedContext] = readings
    .flatMap(({ shared }) => shared.contextTokens ?? [])
    .sort((a, b) => b.value - a.value);
  const isIrrelevant = ({ observations, shared, hasRouter }: Reading): boolean =>
    observations.length + Object.keys(shared).length === 0 && !hasRouter;
  return {
    // Files about no node stand for an unknown one, so that the answer is never an empty pass.
    nodes:
      nodes.length > 0
        ? nodes
        : readings.map((reading, file) => withOverrides(standIn(reading), overrides[file] ?? {})),
    routers: readings.filter(({ hasRouter }) => hasRouter).map(({ file }) => file),
    irrelevantFiles: readings.filter(isIrrelevant).map(({ file }) => file),
    listedContext,
  };
}

const firstOf = (members: readonly Placed[]): Placed => members.reduce((a, b) => (a.order <= b.order ? a : b));

function nodeOf(members: readonly Placed[], replicas: number, sharesFile: boolean, nodeless: readonly Reading[]): Node {
  const inOrder = members.toSorted((a, b) => a.order - b.order);
  const { engine, lane, line, reading } = required(inOrder[0], 'observation');
  const own = members.reduceRight<Facts>((joined, { facts }) => joinFacts(joined, facts), {});
  const files = [...new Set([reading.file, ...inOrder.map((each) => each.reading.file)])] as Node['files'];
  const shared =
    engine === 'simulated' ? {} : sharedWith(files, engine, [...nodeless, ...members.map((each) => each.reading)]);
  const logs = inOrder.filter(({ rejected }) => rejected);
  const position = sharesFile ? [own.role?.value, `line ${line}`].filter(Boolean).join(', ') : null;
  return {
    files,
    part: lane ?? position,
    engine,
    facts: withDerivedSizes({ ...shared, ...withDerivedSizes(own) }),
    replicas,
    rejected: logs.length > 0 ? withoutRepeats(logs.map(({ rejected = [] }) => rejected)) : null,
    observations: inOrder.map(({ observation }) => observation),
  };
}

/** A file of the same name speaks for the node alone. Otherwise the least safe of them all counts. */
function sharedWith(files: readonly string[], engine: Node['engine'], readings: readonly Reading[]): Facts {
  const all = readings.map(({ shared }) => shared);
  const { contextTokens, ...installed } = all.reduce(joinFacts, {});
  const namesakes = readings.filter(({ file, shared }) => shared.version && files.map(stemOf).includes(stemOf(file)));
  const version = oldest((namesakes.length > 0 ? namesakes : readings).flatMap(({ shared }) => shared.version ?? []));
  return {
    ...(contextTokens && { contextTokens }),
    ...(engine === 'sglang' && { ...installed, ...(version && { version }) }),
  };
}

/** The logs of two machines of one worker each name its rejections. */
function withoutRepeats([first = [], ...others]: NonNullable<Node['rejected']>[]): Node['rejected'] {
  const keyOf = ({ time, id, promptTokens }: (typeof first)[number]): string => id ?? `${time} ${promptTokens}`;
  return others.reduce((all, more) => {
    const known = new Set(all.map(keyOf));
    return all.concat(more.filter((request) => !known.has(keyOf(request))));
  }, first);
}

function standIn({ file, shared }: Reading): Node {
  return { files: [file], part: null, engine: null, facts: shared, replicas: 1, rejected: null, observations: [] };
}
