import { remove } from '../base/collections';
import { required } from '../base/required';
import type { Envelope, Message } from '../protocol/messages';
import type { Party } from '../protocol/workers';

/** One direction between two parties: first in, first out. Nothing orders one link against another. */
export interface Link {
  readonly from: Party;
  readonly to: Party;
  queue: Message[];
  /** The requests whose own `request` message is in the queue. */
  requests: Set<number>;
}

export function linkBetween(links: readonly Link[], from: Party, to: Party): Link | undefined {
  return links.find((link) => link.from === from && link.to === to);
}

/** The list holds only links with something to deliver, in a fixed order that settles ties. */
export function enqueue(links: Link[], { from, to, message }: Envelope): void {
  let link = linkBetween(links, from, to);
  if (!link) {
    link = { from, to, queue: [], requests: new Set() };
    links.push(link);
    links.sort((a, b) => routerThenPrefill(a.from, b.from) || routerThenPrefill(a.to, b.to));
  }
  link.queue.push(message);
  if (message.kind === 'request') link.requests.add(message.request);
}

export function dequeue(links: Link[], from: Party, to: Party): Message {
  const link = required(linkBetween(links, from, to), 'link with a message');
  const message = link.queue.shift() as Message;
  if (message.kind === 'request') link.requests.delete(message.request);
  if (link.queue.length === 0) remove(links, link);
  return message;
}

/** A worker can hear from its peer before it hears from the router. Such a message waits in its mailbox. */
export function canDeliver(links: readonly Link[], { from, to, queue }: Link): boolean {
  return from === 'router' || !awaitsRequest(links, to, (queue[0] as Message).request);
}

/** Whether the router has sent this party the request, and it has not arrived yet. */
export function awaitsRequest(links: readonly Link[], party: Party, request: number): boolean {
  return linkBetween(links, 'router', party)?.requests.has(request) ?? false;
}

/** Router, prefill, decode: that is, backwards through the alphabet. */
function routerThenPrefill(a: Party, b: Party): number {
  return Number(a < b) - Number(a > b);
}
