import type { EngineConfig } from '../protocol/config';
import type { TraceEvent } from '../protocol/events';
import type { FaultKind } from '../protocol/faults';
import type { Message, Party } from '../protocol/messages';
import type { PageOperation } from '../protocol/operations';

/** All that a party can do to the world during one step. It holds no reference to any other party. */
export interface Turn {
  readonly config: EngineConfig;
  emit(event: TraceEvent): void;
  send(to: Party, message: Message): void;
  queue(operation: PageOperation): void;
  /** Whether the scenario inflicts this fault on the request. */
  suffers(request: number, fault: FaultKind): boolean;
}
