// Which observations are of one node. A wrong join could lend one node another's good facts, so in doubt there is none.
import { groups as groupsBy } from 'd3';
import { type Observation, type Reading, type Settings, SOURCES, settingsOf } from './facts';
import { limitOf } from './node';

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

export interface Placed extends Observation {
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
export interface Match {
  members: Placed[];
  replicas: number;
}

export function place(readings: readonly Reading[], overridesByFile: readonly Partial<Settings>[]): Placed[] {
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
export function match(all: readonly Placed[]): Match[] {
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
  const mayRepeat = placed.source === 'fragment' || isFollower(placed);
  if (!mayRepeat && members.some(({ source }) => source === placed.source)) return 0;
  if (members.some((member) => member.engine !== placed.engine || contradicts(placed, member))) return 0;
  const shares = (read: (each: Placed) => unknown): number =>
    Number(read(placed) !== undefined && members.some((member) => read(member) === read(placed)));
  // A command that names a file of options has no role of its own, and vLLM never has one.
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
