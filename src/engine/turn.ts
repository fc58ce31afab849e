import type { FaultKind } from '../scenario/types';
import type { TraceEvent } from '../trace/events';
import type { Message, Party } from '../trace/messages';
import type { PageOperation } from '../trace/operations';
import type { EngineConfig } from './config';

/** All that a party can do to the world during one step. It holds no reference to any other party. */
export interface Turn {
  readonly config: EngineConfig;
  emit(event: TraceEvent): void;
  send(to: Party, message: Message): void;
  queue(operation: PageOperation): void;
  /** Whether the scenario inflicts this fault on the request. */
  suffers(request: number, fault: FaultKind): boolean;
}
