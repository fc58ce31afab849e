// From what each file says to the nodes.

import { greatest, group, groups, sort } from 'd3';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Facts, Observation, Reading, RejectedRequest, Settings } from './facts';
import { isWritten, joinFacts, SOURCES, saysNothing, settingsOf } from './facts';
import { differ, type Node, type Survey, withOverrides } from './node';
import { oldest } from './releases';
import { limitOf, withDerivedSizes } from './sizes';

export const MAX_NODES = 1_000;

/** `overrides` holds what the user says of each file, in order. */
export function survey(readings: readonly Reading[], overrides: readonly Partial<Settings>[] = []): Survey {
  const placed = place(readings, overrides);
  if (placed.length > SOURCES.length * MAX_NODES)
    throw inputError(`The files show over ${count(MAX_NODES)} nodes. Check them in parts.`);
  const matches = sort(match(placed), (each) => firstOf(each).order);
  const fileOf = (each: Match): Reading => firstOf(each).reading;
  const byFile = group(matches, fileOf);
  const nodes = matches.map((each) => nodeOf(each, byFile.get(fileOf(each))?.length !== 1, readings));
  // Files about no node stand for an unknown one, so that the answer is never an empty pass.
  const standIns = () => readings.map((reading, file) => withOverrides(standIn(reading), overrides[file] ?? {}));
  const listedContexts = readings.flatMap(({ shared }) => shared.contextTokens ?? []);
  return {
    nodes: nodes.length > 0 ? nodes : standIns(),
    routers: readings.filter(({ hasRouter }) => hasRouter).map(({ file }) => file),
    irrelevantFiles: readings.filter(saysNothing).map(({ file }) => file),
    listedContext: greatest(listedContexts, ({ value }) => value),
  };
}

const firstOf = ({ members }: Match): Placed => members.reduce((a, b) => (a.order <= b.order ? a : b));

function nodeOf({ members, replicas }: Match, sharesFile: boolean, readings: readonly Reading[]): Node {
  const nodeless = readings.filter(({ observations }) => observations.every((each) => !each.engine && isWritten(each)));
  const inOrder = members.toSorted((a, b) => a.order - b.order);
  const { engine, lane, line, reading } = firstOf({ members, replicas });
  const own = members.reduceRight<Facts>((joined, { facts }) => joinFacts(joined, facts), {});
  const files = [...new Set([reading.file, ...inOrder.map((each) => each.reading.file)])] as Node['files'];
  const wanted = members.flatMap(({ variablesFrom = [] }) => variablesFrom);
  const sources = wanted.map((name) => readings.filter(({ names }) => names.includes(name)));
  if (sources.some(({ length }) => length === 0))
    own.variablesHidden = { value: true, line, source: 'envFrom or env_file' };
  const speaking = [...nodeless, ...sources.flat(), ...members.map((each) => each.reading)];
  const shared = engine === 'simulated' ? {} : sharedWith(files, engine, speaking);
  const logs = inOrder.flatMap(({ rejected }) => (rejected ? [rejected] : []));
  const position = sharesFile ? [own.role?.value, `line ${line}`].filter(Boolean).join(', ') : null;
  const node = {
    files,
    part: lane ?? position,
    engine,
    facts: withDerivedSizes({ ...shared, ...withDerivedSizes(own) }),
    replicas,
    rejected: logs.length > 0 ? logs.reduce(withoutRepeats) : null,
    observations: inOrder.map(({ observation }) => observation),
  };
  return withOverrides(node, Object.assign({}, ...members.map(({ overrides }) => overrides)));
}

/** A file of the same name speaks for the node alone. Otherwise the least safe of them all counts. */
function sharedWith(files: readonly string[], engine: Node['engine'], readings: readonly Reading[]): Facts {
  const all = readings.map(({ shared }) => shared);
  const { contextTokens, ...installed } = all.reduce(joinFacts, {});
  const namesakes = readings.filter(({ file, shared }) => shared.version && files.map(stemOf).includes(stemOf(file)));
  const version = oldest((namesakes.length > 0 ? namesakes : readings).flatMap(({ shared }) => shared.version ?? []));
  if (version) installed.version = version;
  return { ...(contextTokens && { contextTokens }), ...(engine === 'sglang' && installed) };
}

/** Two copies of a log, or the logs of two machines of one worker, each name its rejections. */
function withoutRepeats(all: RejectedRequest[], more: RejectedRequest[]): RejectedRequest[] {
  const keyOf = ({ time, id, promptTokens }: RejectedRequest): string => id ?? `${time} ${promptTokens}`;
  const known = new Set(all.map(keyOf));
  return all.concat(more.filter((request) => !known.has(keyOf(request))));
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
      const limit = limitOf(observation);
      return { ...observation, observation, reading, overrides, stem, settings, limit, order: order++ };
    });
  });
}

/** `logs/prefill-0.log` and `logs/prefill-0.server_info.json` have the same one. An address keeps its dots. */
export function stemOf(file: string): string {
  return file.replace(/(\.[a-z_][\w-]*)+(\.\d{1,2})?$/i, '');
}

const isFollower = ({ settings }: Placed): boolean => (settings.nodeRank ?? 0) > 0;
const roleIn = ({ members }: Match) => members.find(({ settings }) => settings.role)?.settings.role;
const trust = (placed: Placed): number => SOURCES.indexOf(placed.source) + (isFollower(placed) ? SOURCES.length : 0);

/** Each observation joins the nodes that it fits best, one for each replica, or else is a node. */
function match(all: readonly Placed[]): Match[] {
  const matches: Match[] = [];
  const fitting = (placed: Placed) =>
    matches
      .map((candidate) => ({ candidate, score: fit(placed, candidate.members) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score);
  for (const [, equallyTrusted] of groups(all, trust).sort(([a], [b]) => a - b)) {
    // The surest choose first.
    for (const placed of sort(equallyTrusted, (each) => -(fitting(each)[0]?.score ?? 0))) {
      const candidates = fitting(placed);
      const best = candidates.filter(({ score }) => score === candidates[0]?.score);
      const roles = new Set(best.map(({ candidate }) => roleIn(candidate)));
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
