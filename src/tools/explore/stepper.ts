// Takes the real engine from one world to the next.
// A party's turn depends only on its own state, the message that it gets, the transfers, the host tier, the faults and the pools.
// Far fewer of those differ than do worlds, so each such turn is played once and remembered.

import { createLedger } from '../../audit/ledger';
import { remembered } from '../../base/collections';
import { required } from '../../base/required';
import type { Engine, Step } from '../../engine/engine';
import { createEngine, findWorker, partyOf, possibleSteps, workersIn } from '../../engine/engine';
import { type MessageQueue, popMessage, pushMessage, queueBetween } from '../../engine/message-queues';
import type { OwnPolicy } from '../../engine/policy';
import { type SymbolicStore, symbolicBackend } from '../../kv/host/store';
import { copyModel } from '../../models/copy/model';
import type { Model } from '../../models/model';
import type { TraceEvent } from '../../protocol/events';
import type { Prompt } from '../../protocol/prompts';
import type { LaneJob } from '../../run/lane';
import type { Machine } from '../../run/machine';
import { equip, takeStep } from '../../run/machine';
import { arrivalsIn } from './arrivals';
import { noting, type PolicyCall } from './blame';
import type { Judgement } from './properties';
import { checkTurn } from './properties';
import type { Replies } from './replies';
import { COMMON, type CommonState, type PartyState, shapeOfParty } from './shapes';
import { commonOf, copyQueues, EVIDENCE, type Evidence, engineWith, Interner, stateOf, type World } from './world';

export interface Transition extends Judgement {
  world: World;
  events: TraceEvent[];
  /** What the lane's own policy was asked in this turn. */
  calls: PolicyCall[];
}

interface Judged extends Judgement {
  evidence: Evidence;
}

interface PlayedTurn {
  party: PartyState;
  common: CommonState;
  store: SymbolicStore;
  events: TraceEvent[];
  calls: PolicyCall[];
  /** What it made of each set of message queues, and of each evidence, that it has met. Turns that do alike share these. */
  queues: Map<MessageQueue[], MessageQueue[]>;
  evidences: Map<Evidence, Judged>;
}

export class Stepper {
  readonly interner = new Interner();
  readonly start: World;
  private readonly played = new Map<string, PlayedTurn>();
  private readonly byMessages = new Map<string, PlayedTurn['queues']>();
  private readonly byActions = new Map<string, PlayedTurn['evidences']>();
  private readonly arrivals: (evidence: Evidence) => Step[];
  private readonly model: Model;
  private readonly calls: PolicyCall[] = [];
  private readonly promptOf = (request: number): Prompt => required(this.job.requests[request], 'request').tokens;

  constructor(
    readonly job: LaneJob,
    readonly policy: OwnPolicy,
    private readonly replies: Replies,
    private readonly isRuledOut: (engine: Engine, step: Step) => boolean,
  ) {
    const [{ interner }, { config }] = [this, job];
    const { model, store } = equip(config, copyModel, symbolicBackend);
    const engine = createEngine(
      config,
      noting(policy, (call) => this.calls.push(call)),
    );
    this.arrivals = arrivalsIn(job, policy);
    this.model = model;
    for (const state of [engine.router, ...workersIn(engine)]) interner.party(state);
    interner.messageQueues(engine.messageQueues);
    const evidence = interner.evidence({
      ledger: createLedger(config, this.promptOf, (request) => job.requests[request]?.adapter),
      answers: [],
      placed: [],
      partial: new Map(),
      lostPages: new Map(),
    });
    this.start = {
      engine,
      common: interner.common(commonOf(engine)),
      store: interner.store(store as SymbolicStore),
      evidence,
    };
  }

  stepsFrom({ engine, evidence }: World): Step[] {
    return possibleSteps(engine)
      .filter((step) => !this.isRuledOut(engine, step))
      .concat(this.arrivals(evidence));
  }

  async take(from: World, step: Step): Promise<Transition> {
    const key = this.keyOf(from, step);
    let turn = this.played.get(key);
    if (!turn) {
      turn = await this.play(from, step);
      this.played.set(key, turn);
    }
    const { party, common, store, events, calls } = turn;
    const engine = engineWith(from.engine, party, common, this.queuesAfter(turn, from.engine.messageQueues));
    const { evidence, violation, doubts } = this.evidenceAfter(turn, from.evidence);
    return { world: { engine, common, store, evidence }, events, calls, violation, doubts };
  }

  private keyOf({ engine, common, store }: World, step: Step): string {
    const given = [stateOf(engine, partyOf(step)), common, store];
    if (step.kind === 'arrive')
      return `${step.spec.request} ${step.faults} ${Object.values(step.placement.pins ?? {})} ${this.interner.keyOf(given)}`;
    if (step.kind !== 'deliver')
      return `${step.kind} ${'transfer' in step ? step.transfer : 'request' in step && step.request} ${this.interner.keyOf(given)}`;
    const message = required(queueBetween(engine.messageQueues, step.from, step.to)?.messages[0], 'message');
    return `${step.from} ${this.interner.keyOf([message, ...given])}`;
  }

  private async play(from: World, step: Step): Promise<PlayedTurn> {
    const { interner, model, promptOf } = this;
    const before = stateOf(from.engine, partyOf(step));
    const queues = copyQueues(from.engine.messageQueues);
    const engine = engineWith(from.engine, shapeOfParty(before).copy(before), COMMON.copy(from.common), queues);
    const store = from.store.fork();
    const onTokens: Machine['onTokens'] = ({ worker: id, spans }) => {
      const worker = findWorker(engine, id);
      return spans.map((span) =>
        worker.role === 'prefill'
          ? this.replies.endsAtFirstToken(span)
          : this.replies.endsAt(span.request, required(worker.requests.get(span.request), 'request').outputTokens + 1),
      );
    };
    const events = await takeStep(engine, step, { model, store, promptOf, onTokens });
    for (const event of events) if (event.kind === 'sent') event.message = interner.message(event.message);
    const party = interner.party(stateOf(engine, partyOf(step)));
    const messages = events.flatMap((event) =>
      'message' in event ? [event.kind, event.from, event.to, event.message] : [],
    );
    const actions = events.filter((event) => !('message' in event));
    return {
      party,
      common: interner.common(commonOf(engine)),
      store: interner.store(store),
      events,
      calls: this.calls.splice(0),
      queues: remembered(this.byMessages, JSON.stringify(messages), () => new Map()),
      evidences: remembered(
        this.byActions,
        JSON.stringify([actions, party.role !== 'router' && [party.id, party.pool.allocator], engine.host.allocator]),
        () => new Map(),
      ),
    };
  }

  private queuesAfter({ events, queues: known }: PlayedTurn, before: MessageQueue[]): MessageQueue[] {
    return remembered(known, before, () => {
      const queues = copyQueues(before);
      for (const event of events) {
        if (event.kind === 'delivered') popMessage(queues, event.from, event.to);
        if (event.kind === 'sent') pushMessage(queues, event);
      }
      return this.interner.messageQueues(queues);
    });
  }

  private evidenceAfter({ events, party, common, evidences: known }: PlayedTurn, before: Evidence): Judged {
    return remembered(known, before, () => {
      const evidence = EVIDENCE.copy(before);
      const judgement = checkTurn(evidence, events, party, common.host, { ...this.job, policy: this.policy });
      return { evidence: this.interner.evidence(evidence), ...judgement };
    });
  }
}
