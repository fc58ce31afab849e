import type { EngineConfig } from '../protocol/config';
import type { RouterEvent, WorkerEvent } from '../protocol/events';
import type { FaultKind, FaultTarget } from '../protocol/faults';
import type { Message } from '../protocol/messages';
import type { PageWork } from '../protocol/operations';
import type { Party } from '../protocol/workers';
import type { Policy } from './policy';

/** All that a party can do during one step. It gives no way to look at another party. */
interface PartyContext<Event> {
  readonly config: EngineConfig;
  /** Adds to the trace, which is all that the audit and the page ever see. */
  emit(event: Event): void;
  send(to: Party, message: Message): void;
}

export type RouterContext = PartyContext<RouterEvent>;

export interface StepContext extends PartyContext<WorkerEvent> {
  readonly policy: Policy;
  /** Asks for work on the pools. The answer comes within this step, to the scheduler's `afterOperation`. */
  enqueue(work: PageWork): void;
  /** Whether the scenario inflicts this fault on the request. */
  hasFault(request: number, fault: FaultKind): boolean;
  /** Whether one of the request's `lose` faults aims at this message or batch. */
  isLost(request: number, matches: (target: FaultTarget) => boolean): boolean;
}
