// The messages that are on their way between the router and the workers.

import { remove } from '../base/collections';
import { required } from '../base/required';
import type { Envelope, Message } from '../protocol/messages';
import type { Party } from '../protocol/workers';

/** One direction between two parties: first in, first out. Nothing orders one queue against another. */
export interface MessageQueue {
  readonly from: Party;
  readonly to: Party;
  messages: Message[];
  /** The requests whose own `request` message is among them. */
  requests: Set<number>;
}

export function queueBetween(queues: readonly MessageQueue[], from: Party, to: Party): MessageQueue | undefined {
  return queues.find((queue) => queue.from === from && queue.to === to);
}

/** The list holds only queues with something to deliver, in a fixed order that settles ties. */
export function pushMessage(queues: MessageQueue[], { from, to, message }: Envelope): void {
  let queue = queueBetween(queues, from, to);
  if (!queue) {
    queue = { from, to, messages: [], requests: new Set() };
    queues.push(queue);
    queues.sort((a, b) => descending(a.from, b.from) || descending(a.to, b.to));
  }
  queue.messages.push(message);
  if (message.kind === 'request') queue.requests.add(message.request);
}

export function popMessage(queues: MessageQueue[], from: Party, to: Party): Message {
  const queue = required(queueBetween(queues, from, to), 'queue with a message');
  const message = queue.messages.shift() as Message;
  if (message.kind === 'request') queue.requests.delete(message.request);
  if (queue.messages.length === 0) remove(queues, queue);
  return message;
}

/** A worker can hear from its peer before it hears from the router. Such a message waits for the router's. */
export function canDeliver(queues: readonly MessageQueue[], { from, to, messages }: MessageQueue): boolean {
  return from === 'router' || !awaitsRequest(queues, to, (messages[0] as Message).request);
}

/** Whether the router has sent this party the request, and it has not arrived yet. */
export function awaitsRequest(queues: readonly MessageQueue[], party: Party, request: number): boolean {
  return queueBetween(queues, 'router', party)?.requests.has(request) ?? false;
}

/** Any order would do, but the results of stored scenarios depend on this one. */
function descending(a: Party, b: Party): number {
  return Number(a < b) - Number(a > b);
}
