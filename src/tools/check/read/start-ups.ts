// Works out how many nodes a log describes, and which messages are whose.
import { inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { sha256Hex } from '../../../base/hash';
import type { Engine, Facts, Observation, RejectedRequest } from '../facts';
import { bareObservation, explicit, joinFacts, settingsOf, smaller } from '../facts';
import { MAX_NODES } from '../survey';
import type { Message } from './messages';

interface StartUp extends Observation, Pick<Message, 'stream' | 'numbers' | 'time' | 'allocated' | 'blocks'> {
  /** How far it has got, in the order that it prints them. */
  stage: 'command' | 'arguments' | 'running';
  /** It has logged its arguments, or was seen to be launched. */
  hasBeginning: boolean;
  rejections: Rejections;
  alarms: NonNullable<Observation['alarms']>;
  /** The rank and the numbers on its first summary. */
  summarised?: Pick<Message, 'rank' | 'numbers'>;
  /** A context that may be cut off, and what the node had before it. */
  lastContext?: { line: number; before: Facts['contextTokens'] };
}

export class StartUps {
  private readonly all: StartUp[] = [];
  /** The version that each stream last announced. */
  private readonly banners = new Map<string, Facts>();

  launch(observation: Observation, origin: Pick<Message, 'stream' | 'numbers'>): void {
    const started = this.start(observation.engine, { ...origin, line: observation.line, time: null }, 'command', {});
    Object.assign(started, observation, { facts: { ...started.facts, ...observation.facts } });
  }

  /** `environment` is what the variables set so far say. */
  hear(message: Message, environment: Facts): void {
    const { engine, kind, facts = {}, identifiers, line } = message;
    if (kind === 'banner') {
      this.banners.set(`${engine} ${structuredClone(message.stream)}`, facts);
      if (engine === 'sglang') return;
    }
    const opens = kind === 'arguments' || kind === 'banner';
    const node = opens ? this.opening(message, environment) : this.running(message, environment);
    if (kind === 'arguments') {
      // Replicas may be given one seed, so it takes the time too to know a copy of this log.
      const started = identifiers?.seed && message.time ? sha256Hex(identifiers.seed + message.time) : undefined;
      node.identifiers = { ...identifiers, started };
      Object.assign(node, { stage: 'arguments', facts: { ...explicit(node.facts), ...facts } });
    } else {
      if (node.facts.role && !node.facts.role.inferred) delete facts.role;
      if (message.mayBeCut) node.lastContext = { line, before: node.facts.contextTokens };
      // What the engine settled on replaces what it was asked for.
      if (facts.contextTokens && node.facts.contextTokens?.source !== facts.contextTokens.source)
        delete node.facts.contextTokens;
      node.facts = joinFacts(node.facts, facts);
    }
    node.source =
      node.hasBeginning || kind === 'summary' || engine === 'vllm' || node.source === 'log' ? 'log' : 'fragment';
    node.allocated = smaller(node.allocated, message.allocated);
    node.blocks = smaller(node.blocks, message.blocks);
    if (kind === 'summary') node.summarised ??= structuredClone({ rank: message.rank, numbers: message.numbers });
    if (message.alarm) node.alarms.push({ kind: message.alarm, time: structuredClone(message.time), line });
    if (message.rejected) node.rejections.add(message, message.rejected);
  }

  /** `routerStreams` pass on their workers' errors, and are not workers. */
  finish(lastLine: number, routerStreams: ReadonlySet<string>): Observation[] {
    const kept = this.all.filter(
      (node) => node.hasBeginning || node.facts.poolTokens || node.alarms.length > 0 || !routerStreams.has(node.stream),
    );
    for (const node of kept) settleSizes(node, lastLine);
    const distinct = new Map<string, StartUp>();
    for (const node of inOrderOfTime(kept)) {
      // A node that restarted with the same settings is one node. Two commands are two.
      const place = node.stage === 'command' ? node.line : [node.stream, node.identifiers.host, node.identifiers.port];
      const { limitTokens, ...settings } = settingsOf(node);
      const key = JSON.stringify([place, node.engine, Object.entries(settings).sort()]);
      const before = distinct.get(key);
      // The latest process cannot answer for what an earlier one rejected.
      if (before?.rejections.all.length) delete node.identifiers.seed;
      distinct.set(key, before ? { ...node, ...together(before, node) } : node);
    }
    return [...distinct.values()].map(({ engine, source, line, facts, identifiers, rejections, alarms }) => {
      const events = source !== 'command' && { rejected: rejections.all, alarms };
      return { engine, source, line, facts, identifiers, ...events };
    });
  }

  /** The command that this start-up came from, or else a new node. */
  private opening(message: Message, environment: Facts): StartUp {
    const { engine, stream, facts: { role } = {} } = message;
    const fits = (node: StartUp): boolean =>
      node.engine === engine &&
      (node.stream === stream || node.stream === '') &&
      node.stage === 'command' &&
      (!role || (explicit(node.facts).role ?? role).value === role.value);
    const node = this.all.findLast(fits) ?? this.start(engine, message, 'command', environment);
    Object.assign(node, structuredClone({ stream, numbers: message.numbers, time: message.time }));
    // It is now the one that later lines belong to.
    this.all.push(...this.all.splice(this.all.indexOf(node), 1));
    return node;
  }

  private running(message: Message, environment: Facts): StartUp {
    const role = message.facts?.role?.value;
    const mayBeIts = ({ facts }: StartUp): boolean =>
      !role || !facts.role || facts.role.inferred || facts.role.value === role;
    const ofEngine = this.all.filter((node) => node.engine === message.engine && mayBeIts(node));
    const ofStream = ofEngine.filter((node) => node.stream === message.stream);
    const ofProcess = ofStream.filter((node) => node.numbers === message.numbers);
    // A command that was typed has no prefix, though what it prints may have one.
    const typed = ofEngine.filter((node) => node.stream === '' && node.stage === 'command');
    const candidates = [ofProcess, ofStream, typed].find((some) => some.length > 0) ?? [];
    const [previous, latest] = [candidates.at(-2), candidates.at(-1)];
    // Two nodes began and neither has its pool yet, so the line could be either's.
    const isAmbiguous =
      previous?.hasBeginning &&
      latest?.hasBeginning &&
      !previous.facts.poolTokens &&
      !latest.facts.poolTokens &&
      (previous.stage === 'command') === (latest.stage === 'command') &&
      previous.facts.role?.value !== latest.facts.role?.value;
    const node =
      latest && !isAmbiguous && !isAnothers(message, latest)
        ? latest
        : this.start(message.engine, message, 'running', environment);
    if (node.stage === 'command') node.stream = structuredClone(message.stream);
    node.stage = 'running';
    return node;
  }

  private start(
    engine: Engine | null,
    { stream, numbers, time, line }: Pick<Message, 'stream' | 'numbers' | 'time' | 'line'>,
    stage: StartUp['stage'],
    environment: Facts,
  ): StartUp {
    if (this.all.length === MAX_NODES)
      throw inputError(`It has over ${count(MAX_NODES)} start-ups. Cut it to the latest.`);
    const node: StartUp = {
      ...structuredClone({ stream, numbers, time }),
      ...bareObservation(engine, 'command', line),
      stage,
      hasBeginning: stage !== 'running',
      facts: { ...(engine === 'sglang' && environment), ...this.banners.get(`${engine} ${stream}`) },
      rejections: new Rejections(),
      alarms: [],
    };
    this.all.push(node);
    return node;
  }
}

/** Whether a message is from a node that has lost its beginning, and not from this whole one. */
function isAnothers({ kind, rank, numbers }: Message, { hasBeginning, summarised, ...node }: StartUp): boolean {
  if (!hasBeginning || !summarised) return false;
  // A number that lasted through a start-up is a task's, and not a line's or a rank's.
  const isNumbered = /^\d{1,4}$/.test(node.numbers) && summarised.numbers === node.numbers;
  const isOtherTask = isNumbered && /^\d{1,4}$/.test(numbers) && numbers !== node.numbers;
  return isOtherTask || (kind === 'loading' && rank === summarised.rank);
}

/** What two records of one node come to. */
function together(earlier: StartUp, later: StartUp): Partial<StartUp> {
  const [facts, rejections] = [joinFacts(earlier.facts, later.facts), earlier.rejections.with(later.rejections)];
  return { facts, rejections, alarms: earlier.alarms.concat(later.alarms) };
}

function settleSizes(node: StartUp, lastLine: number): void {
  const { facts, allocated, blocks, lastContext } = node;
  if (lastContext?.line === lastLine && lastContext.before?.value !== facts.contextTokens?.value) {
    facts.minContextTokens = facts.contextTokens;
    delete facts.contextTokens;
    if (lastContext.before) facts.contextTokens = lastContext.before;
  }
  if (facts.poolTokens) return;
  if (allocated) facts.poolTokens = allocated;
  if (!blocks || !facts.concurrency || !facts.contextTokens) return;
  // The concurrency is pool over context, which gives the size of a block.
  const blockTokens = Math.round((facts.concurrency.value * facts.contextTokens.value) / blocks.value);
  if (blockTokens > 0)
    facts.poolTokens = { ...blocks, value: blocks.value * blockTokens, source: `GPU blocks of ${blockTokens}` };
}

/** Some collectors export the newest line first. The times then show that a start-up's beginning came before its end. */
function inOrderOfTime(nodes: readonly StartUp[]): StartUp[] {
  const joined = new Set<StartUp>();
  for (const end of nodes.filter(({ hasBeginning }) => !hasBeginning)) {
    const [beginning, ...others] = nodes.filter((node) => node !== end && node.stream === end.stream);
    if (!beginning?.time || !end.time || others.length > 0 || beginning.facts.poolTokens || beginning.time >= end.time)
      continue;
    Object.assign(beginning, together(beginning, end));
    joined.add(end);
  }
  return nodes.filter((node) => !joined.has(node));
}

/** The requests that one node logged as too long. Every rank that works on a request logs it, and it counts once. */
class Rejections {
  constructor(readonly all: RejectedRequest[] = []) {}
  /** For each request, or each length where there are no ids: how often each rank has logged it. */
  private readonly timesLogged = new Map<string, number[]>();
  private readonly ranks = new Map<string, number>();

  add({ rank, time, line }: Message, { id, promptTokens }: NonNullable<Message['rejected']>): void {
    // A string that is cut from a block of the file keeps the whole block in memory.
    const request = structuredClone({ time, id, promptTokens, line });
    const key = request.id ?? `${rank.match(/\bDP\d+/)} ${promptTokens}`;
    if (!this.ranks.has(rank)) this.ranks.set(rank, this.ranks.size);
    const [counts, column] = [this.timesLogged.get(key) ?? [], this.ranks.get(rank) ?? 0];
    const times = (counts[column] ?? 0) + 1;
    if (counts.every((other) => other < times)) this.all.push(request);
    counts[column] = times;
    this.timesLogged.set(key, counts);
  }

  with(later: Rejections): Rejections {
    const known = new Set(this.all.map(({ id }) => id));
    return new Rejections(this.all.concat(later.all.filter(({ id }) => id === null || !known.has(id))));
  }
}
