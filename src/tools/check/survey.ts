// From what each file says to the nodes.

import { groups as groupsBy } from 'd3';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { required } from '../../base/required';
import { type Facts, joinFacts, type Observation, type Reading, type Settings, SOURCES, settingsOf } from './facts';
import { limitOf, type Node, type Survey, withDerivedSizes, withOverrides } from './node';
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
    return withOverrides(
      nodeOf(members, replicas, sharesFile, readings),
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

function nodeOf(members: readonly Placed[], replicas: number, sharesFile: boolean, readings: readonly Reading[]): Node {
  const nodeless = readings.filter(({ observations }) => observations.length === 0);
  const inOrder = members.toSorted((a, b) => a.order - b.order);
  const { engine, lane, line, reading } = required(inOrder[0], 'observation');
  const own = members.reduceRight<Facts>((joined, { facts }) => joinFacts(joined, facts), {});
  const files = [...new Set([reading.file, ...inOrder.map((each) => each.reading.file)])] as Node['files'];
  const wanted = members.flatMap(({ variablesFrom = [] }) => variablesFrom);
  const sources = wanted.map((name) => readings.filter(({ names }) => names?.includes(name)));
  if (sources.some(({ length }) => length === 0))
    own.variablesHidden = { value: true, line, source: 'envFrom or env_file' };
  const speaking = [...nodeless, ...sources.flat(), ...members.map((each) => each.reading)];
  const shared = engine === 'simulated' ? {} : sharedWith(files, engine, speaking);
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

/** Two copies of a log, or the logs of two machines of one worker, each name its rejections. */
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

// Which observations are of one node. A wrong join could lend one node another's good facts, so in doubt there is none.

const MUST_AGREE = [
  'role',
  'poolTokens',
  'contextTokens',
  'limitTokens',
  'maxPoolTokens',
  'pageTokens',
  'version',
  'transferBackend',
  'autoTruncate',
] as const;

interface Placed extends Observation {
  observation: Observation;
  reading: Reading;
  /** Where it stands among all that were given. */
  order: number;
  /** What the user said of its file. */
  overrides: Partial<Settings>;
  settings: Partial<Settings>;
  limit: number | undefined;
  /** Its file's, where it is alone there. */
  stem: string | undefined;
}

/** The most trusted member is the first. */
interface Match {
  members: Placed[];
  replicas: number;
}

function place(readings: readonly Reading[], overridesByFile: readonly Partial<Settings>[]): Placed[] {
  let order = 0;
  return readings.flatMap((reading, file) => {
    const overrides: Partial<Settings> = Object.fromEntries(
      Object.entries(overridesByFile[file] ?? {}).filter(([, value]) => value !== undefined),
    );
    const stem = reading.observations.length === 1 ? stemOf(reading.file) : undefined;
    return reading.observations.map((observation) => {
      const settings = { role: overrides.role, ...settingsOf(observation) };
      return {
        ...observation,
        observation,
        reading,
        overrides,
        stem,
        settings,
        limit: limitOf(observation),
        order: order++,
      };
    });
  });
}

/** `logs/prefill-0.log` and `logs/prefill-0.server_info.json` have the same one. An address keeps its dots. */
export function stemOf(file: string): string {
  return file.replace(/(\.[a-z_][\w-]*)+(\.\d{1,2})?$/i, '');
}

const isFollower = ({ settings }: Placed): boolean => (settings.nodeRank ?? 0) > 0;
const trust = (placed: Placed): number => SOURCES.indexOf(placed.source) + (isFollower(placed) ? SOURCES.length : 0);

/** Each observation joins the nodes that it fits best, one for each replica, or else is a node. */
function match(all: readonly Placed[]): Match[] {
  const matches: Match[] = [];
  const fitting = (placed: Placed) =>
    matches
      .map((candidate) => ({ candidate, score: fit(placed, candidate.members) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);
  for (const [, equallyTrusted] of groupsBy(all, trust).sort(([a], [b]) => a - b)) {
    // The surest choose first.
    const sureness = new Map(equallyTrusted.map((placed) => [placed, fitting(placed)[0]?.score ?? 0]));
    for (const placed of equallyTrusted.sort((a, b) => (sureness.get(b) ?? 0) - (sureness.get(a) ?? 0))) {
      const candidates = fitting(placed);
      const best = candidates.filter(({ score }) => score === candidates[0]?.score);
      const roles = new Set(
        best.map(({ candidate }) => candidate.members.find(({ settings }) => settings.role)?.settings.role),
      );
      let replicas = placed.replicas ?? 1;
      for (const { candidate } of roles.size > 1 && !placed.settings.role ? [] : candidates) {
        if (replicas <= 0) break;
        candidate.members.push(placed);
        replicas -= candidate.replicas;
      }
      if (replicas > 0) matches.push({ members: [placed], replicas });
    }
  }
  return matches;
}

/** Zero unless nothing is against the join and something is for it. */
function fit(placed: Placed, members: readonly Placed[]): number {
  if (placed.engine === null || placed.engine === 'simulated') return 0;
  const isCopy = members.some(({ identifiers: { started } }) => started && started === placed.identifiers.started);
  const mayRepeat = placed.source === 'fragment' || isFollower(placed) || isCopy;
  if (!mayRepeat && members.some(({ source }) => source === placed.source)) return 0;
  if (members.some((member) => member.engine !== placed.engine || contradicts(placed, member))) return 0;
  const shares = (read: (each: Placed) => unknown): number =>
    Number(read(placed) !== undefined && members.some((member) => read(member) === read(placed)));
  // A command that names a file of options has no role of its own, and vLLM's seldom has one.
  const completes =
    placed.source === 'config' && members.some((each) => each.source === 'command' && !each.settings.role);
  const isSameVllm = placed.engine === 'vllm' && placed.source === 'command';
  const alike =
    shares(({ settings }) => settings.role) +
    shares(({ settings }) => settings.poolTokens) +
    shares(({ limit }) => limit) +
    Number(completes || isSameVllm);
  const evidence = alike + 5 * shares(({ stem }) => stem);
  return evidence && evidence + 10 * shares(({ identifiers }) => identifiers.seed);
}

function contradicts(a: Placed, b: Placed): boolean {
  const differ = (x: unknown, y: unknown): boolean => x !== undefined && y !== undefined && x !== y;
  const exceeds = (x: Placed, y: Placed): boolean =>
    (x.settings.poolTokens ?? 0) > (y.settings.maxPoolTokens ?? Number.POSITIVE_INFINITY);
  // Each machine of a worker has an address and a seed of its own.
  const identifiers =
    isFollower(a) || isFollower(b) ? (['model'] as const) : (['seed', 'model', 'host', 'port'] as const);
  return (
    identifiers.some((name) => differ(a.identifiers[name], b.identifiers[name])) ||
    MUST_AGREE.some((name) => differ(a.settings[name], b.settings[name])) ||
    exceeds(a, b) ||
    exceeds(b, a) ||
    (Object.keys(a.overrides) as (keyof Settings)[]).some((name) => differ(a.overrides[name], b.overrides[name]))
  );
}
