import type { EngineConfig } from '../protocol/config';
import type { WorkerEvent } from '../protocol/events';
import type { Cargo, FaultKind } from '../protocol/faults';
import type { Message } from '../protocol/messages';
import type { PageWork } from '../protocol/operations';
import type { Party } from '../protocol/workers';
import type { Wire } from './wire';

/** All that a party can do to the world during one step. It holds no reference to any other party. */
export interface Turn<Event = WorkerEvent> {
  readonly config: EngineConfig;
  readonly wire: Wire;
  emit(event: Event): void;
  send(to: Party, message: Message): void;
  queue(work: PageWork): void;
  /** Whether the scenario inflicts this fault on the request. */
  suffers(request: number, fault: FaultKind): boolean;
  loses(request: number, is: (cargo: Cargo) => boolean): boolean;
}
