import type { Envelope, Message, Party } from '../protocol/messages';

/** One direction between two parties: first in, first out. Nothing orders one link against another. */
export interface Link {
  from: Party;
  to: Party;
  queue: Message[];
}

const PARTIES: readonly Party[] = ['router', 'prefill', 'decode'];

export function createLinks(): Link[] {
  return PARTIES.flatMap((from) => PARTIES.filter((to) => to !== from).map((to) => ({ from, to, queue: [] })));
}

export function linkBetween(links: Link[], from: Party, to: Party): Link {
  const link = links.find((candidate) => candidate.from === from && candidate.to === to);
  if (!link) throw new Error(`No link from ${from} to ${to}`);
  return link;
}

/** The next message of each link that has one to deliver. */
export function deliverable(links: Link[]): Envelope[] {
  const envelopes: Envelope[] = [];
  for (const { from, to, queue } of links) {
    const message = queue[0];
    if (message && !isAheadOfItsRequest(links, to, message)) envelopes.push({ from, to, message });
  }
  return envelopes;
}

/** A worker can hear from its peer before it hears from the router. Such a message waits in its mailbox. */
function isAheadOfItsRequest(links: Link[], to: Party, message: Message): boolean {
  if (to === 'router' || message.kind === 'request') return false;
  return linkBetween(links, 'router', to).queue.some(
    (earlier) => earlier.kind === 'request' && earlier.request === message.request,
  );
}
