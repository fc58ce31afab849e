// Takes the real engine from one world to the next.
// A party's turn depends only on its own state, the message that it gets, the wire, the faults and the pools.
// Far fewer of those differ than do worlds, so each such turn is played once and remembered.

import { copyLedger, createLedger } from '../../audit/ledger';
import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import type { Engine } from '../../engine/engine';
import { createEngine, workersIn } from '../../engine/engine';
import type { Link } from '../../engine/links';
import { dequeue, enqueue, linkBetween } from '../../engine/links';
import type { Step } from '../../engine/steps';
import { partyOf, possibleSteps } from '../../engine/steps';
import { type SymbolicStore, symbolicBackend } from '../../kv/host/store';
import { copyModel } from '../../models/copy/model';
import type { Model } from '../../models/model';
import type { EngineConfig } from '../../protocol/config';
import type { TraceEvent } from '../../protocol/events';
import { isFleet } from '../../protocol/fleet';
import type { Prompt } from '../../protocol/prompts';
import { possibleArrivals } from '../../run/arrivals';
import type { Machine } from '../../run/machine';
import { equip, takeStep } from '../../run/machine';
import type { PlannedRequest } from '../../scenario/types';
import { arrivalOrder } from './assumptions';
import { Parts } from './parts';
import { placementsOf } from './placements';
import type { Violation } from './properties';
import { checkTurn } from './properties';
import type { Evidence, PartyState, World } from './world';
import { forkEngine, forkLinks, stateOf, withParty } from './world';

export interface Transition {
  world: World;
  events: TraceEvent[];
  violation: Violation | undefined;
}

interface Judged {
  evidence: Evidence;
  violation: Violation | undefined;
}

interface PlayedTurn extends Pick<Engine, 'wire' | 'faults'> {
  party: PartyState;
  store: SymbolicStore;
  events: TraceEvent[];
  /** What it made of each set of links, and of each evidence, that it has met. Turns that do alike share these. */
  links: Map<Link[], Link[]>;
  evidences: Map<Evidence, Judged>;
}

export class Stepper {
  readonly parts = new Parts();
  readonly start: World;
  private readonly played = new Map<string, PlayedTurn>();
  private readonly byMail = new Map<string, PlayedTurn['links']>();
  private readonly byDeeds = new Map<string, PlayedTurn['evidences']>();
  private readonly arrivals: { request: number; steps: Step[] }[];
  private readonly model: Model;
  private readonly promptOf = (request: number): Prompt => required(this.requests[request], 'request').tokens;

  constructor(
    config: EngineConfig,
    readonly requests: readonly PlannedRequest[],
    private readonly replyTokens: number,
    private readonly isRuledOut: (engine: Engine, step: Step) => boolean,
  ) {
    const { parts } = this;
    const { model, store } = equip(config, copyModel, symbolicBackend);
    const engine = createEngine(config);
    this.arrivals = arrivalOrder(requests).map((request) => ({
      request,
      steps: possibleArrivals(requests, request, config),
    }));
    this.model = model;
    for (const state of [engine.router, ...workersIn(engine)]) parts.party(state);
    parts.links(engine.links);
    parts.table('wire', engine.wire);
    parts.table('faults', engine.faults);
    const evidence = parts.evidence({ ledger: createLedger(config, this.promptOf), answers: [], placed: [] });
    this.start = { engine, store: parts.store(store as SymbolicStore), evidence };
  }

  stepsFrom({ engine, evidence }: World): Step[] {
    const steps = possibleSteps(engine).filter((step) => !this.isRuledOut(engine, step));
    const arrivals = this.arrivals.find(({ request }) => evidence.answers[request] === undefined)?.steps ?? [];
    if (!isFleet(engine.config)) return steps.concat(arrivals);
    return steps.concat(
      arrivals.flatMap((arrival) => placementsOf(arrival, evidence.placed, this.requests, engine.config)),
    );
  }

  async take(from: World, step: Step): Promise<Transition> {
    const key = this.keyOf(from, step);
    let turn = this.played.get(key);
    if (!turn) {
      turn = await this.play(from, step);
      this.played.set(key, turn);
    }
    const engine = withParty(from.engine, turn.party);
    engine.links = this.linksAfter(turn, from.engine.links);
    engine.wire = turn.wire;
    engine.faults = turn.faults;
    const { evidence, violation } = this.evidenceAfter(turn, from.evidence);
    return { world: { engine, store: turn.store, evidence }, events: turn.events, violation };
  }

  private keyOf({ engine, store }: World, step: Step): string {
    const given = [stateOf(engine, partyOf(step)), engine.wire, engine.faults, store];
    if (step.kind === 'arrive')
      return `${step.spec.request} ${step.faults} ${Object.values(step.placement.pins ?? {})} ${this.parts.numbersOf(given)}`;
    if (step.kind !== 'deliver')
      return `${step.kind} ${'request' in step && step.request} ${this.parts.numbersOf(given)}`;
    const message = required(linkBetween(engine.links, step.from, step.to)?.queue[0], 'message');
    return `${step.from} ${this.parts.numbersOf([message, ...given])}`;
  }

  private async play(from: World, step: Step): Promise<PlayedTurn> {
    const { parts, model, promptOf } = this;
    const [engine, store] = [forkEngine(from.engine, partyOf(step)), from.store.fork()];
    const onTokens: Machine['onTokens'] = ({ worker, spans }) => {
      const decode = engine.decodes.find(({ id }) => id === worker);
      return spans.map(({ request }) => (decode?.requests.get(request)?.outputTokens ?? 0) + 1 >= this.replyTokens);
    };
    const events = await takeStep(engine, step, { model, store, promptOf, onTokens });
    for (const event of events) if (event.kind === 'sent') event.message = parts.message(event.message);
    const party = parts.party(stateOf(engine, partyOf(step)));
    const mail = events.flatMap((event) =>
      'message' in event ? [event.kind, event.from, event.to, event.message] : [],
    );
    const deeds = events.filter((event) => !('message' in event));
    return {
      party,
      wire: parts.table('wire', engine.wire),
      faults: parts.table('faults', engine.faults),
      store: parts.store(store),
      events,
      links: remembered(this.byMail, JSON.stringify(mail), () => new Map()),
      evidences: remembered(
        this.byDeeds,
        JSON.stringify([deeds, 'id' in party && [party.id, party.allocator]]),
        () => new Map(),
      ),
    };
  }

  private linksAfter({ events, links: known }: PlayedTurn, before: Link[]): Link[] {
    return remembered(known, before, () => {
      const links = forkLinks(before);
      for (const event of events) {
        if (event.kind === 'delivered') dequeue(links, event.from, event.to);
        if (event.kind === 'sent') enqueue(links, event);
      }
      return this.parts.links(links);
    });
  }

  private evidenceAfter({ events, party, evidences: known }: PlayedTurn, before: Evidence): Judged {
    return remembered(known, before, () => {
      const evidence = {
        ledger: copyLedger(before.ledger),
        answers: before.answers.slice(),
        placed: before.placed.slice(),
      };
      const violation = checkTurn(evidence, events, party, this.requests);
      return { evidence: this.parts.evidence(evidence), violation };
    });
  }
}
