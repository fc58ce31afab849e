import { capitalise, count, plural } from '../base/format';
import { required } from '../base/required';
import { type Batch, requestsOf, type TraceEvent } from '../protocol/events';
import { HOST_POOL, legOf } from '../protocol/fleet';
import type { Message } from '../protocol/messages';
import { countPages } from '../protocol/pages';
import type { Extras } from '../protocol/prompts';
import type { Party } from '../protocol/workers';
import { CHECK_NAMES, describeError } from './errors';
import { withExtras } from './extras';

interface Asker extends Extras {
  id: string;
  tenant: string;
  promptTokens: number;
}

export function nameMessage(message: Message): string {
  switch (message.kind) {
    case 'request':
      return `request, ${plural(message.promptTokens, 'token')}`;
    case 'handles':
      return plural(countPages(message.pages), 'page handle');
    case 'transfer-done':
      return '“transfer complete”';
    case 'offer':
      return `an offer of ${plural(countPages(message.pages), 'page')}`;
    case 'heartbeat':
      return '“still waiting”';
    case 'end-lease':
      return '“done with the pages”';
    case 'finished':
      return '“reply complete”';
    case 'error':
      return 'the error';
    case 'drain':
      return '“stop writing”';
    case 'drained':
      return '“no more writes”';
    case 'first-token':
      return 'the first token';
    case 'abort':
      return '“cancel”';
  }
}

/** What an event's actor did, to follow its name. Null for bookkeeping. */
export function nameAction(event: TraceEvent): string | null {
  switch (event.kind) {
    case 'arrived':
      return 'takes the request';
    case 'refused':
      return event.pending ? 'rejects it and swaps in the placeholder' : 'rejects it';
    case 'admitted':
      return `admits ${plural(event.tokens, 'token')}`;
    case 'retired':
      return event.at === 'admission' ? 'turns it away at admission' : 'retires it unsent';
    case 'allocated':
      return `reserves ${plural(countPages(event.pages), 'page')}`;
    case 'released':
      return `frees ${plural(countPages(event.pages), 'page')}`;
    case 'prefilled':
      return `runs ${plural(event.count, 'token')}`;
    case 'posted':
      if (legOf(event) === 'load')
        return `finds ${plural(countPages(event.source), 'page')} in the host tier, starts the load`;
      if (legOf(event) === 'store') return `starts to ${nameHostCopy(event)}`;
      return `starts to ${event.pulled ? 'pull' : 'send'} ${plural(countPages(event.source), 'page')}`;
    case 'landed':
      return `gets ${plural(countPages(event.target), 'page')}${legOf(event) === 'load' ? ' from the host tier' : ''}`;
    case 'decoded':
      return event.requests.length > 1
        ? `writes a token for each of ${count(event.requests.length)} requests`
        : `reads ${plural((event.positions[0] ?? 0) + 1, 'slot')} and writes a token`;
    case 'answered':
      return event.error?.code === 'cancelled' ? 'sees the client leave' : `answers ${event.status}`;
    case 'truncated':
      return `cuts it to ${plural(event.tokens, 'token')}`;
    case 'lost':
      if (legOf(event) !== 'handoff') return `fails to ${nameHostCopy(event)}`;
      return `loses ${plural(countPages(event.source), 'page')} on the way`;
    case 'dropped':
      return `sends ${nameMessage(event.message)}, which is lost`;
    case 'held':
      return `holds ${plural(countPages(event.pages), 'page')} back`;
    case 'expired':
      return 'gives up waiting';
    case 'leased':
      return `keeps ${plural(countPages(event.pages), 'page')} under a lease`;
    case 'lease-renewed':
      return 'extends the lease';
    case 'lease-expired':
      return 'lets the lease expire';
    case 'reused':
      return `finds ${event.pages.length > 0 ? plural(countPages(event.pages), 'page') : 'nothing'} in its cache`;
    case 'cached':
      return `enters ${plural(countPages(event.pages), 'page')} in its cache`;
    case 'kept':
      return `leaves ${plural(countPages(event.pages), 'page')} in its cache`;
    case 'evicted':
      return `drops ${plural(countPages(event.pages), 'page')} from its cache`;
    case 'departed':
      return 'starts the next write in line';
    case 'gave-up':
      return 'is told that the transfer failed, though it is still on the wire';
    case 'cleared':
      return `zeroes ${plural(countPages(event.pages), 'page')}`;
    case 'host-evicted':
      return `drops ${plural(countPages(event.pages), 'page')} from the host tier`;
    case 'loaded':
      return `counts ${plural(countPages(event.pages), 'page')} as loaded`;
    case 'queued':
      return event.work === 'step' ? 'has one more step queued for it' : 'queues their zeroing';
    case 'overran':
      return 'runs the step that was queued, and writes one slot';
    case 'misfreed':
      return event.how === 'early' ? 'offloads it while it runs' : 'releases it a second time';
    case 'alarm':
      return `fails the ${CHECK_NAMES[event.by]}`;
    default:
      return null;
  }
}

function nameHostCopy(batch: Batch): string {
  const pages = plural(countPages(batch.source), 'page');
  return legOf(batch) === 'store' ? `store ${pages} in the host tier` : `load ${pages} from the host tier`;
}

export function actorOf(event: TraceEvent): Party {
  if (event.kind === 'delivered') return event.to;
  if (event.kind === 'sent' || event.kind === 'dropped') return event.from;
  return 'worker' in event ? event.worker : 'router';
}

/** One step in words. `named`: say which request it is about, where that is not plain. */
export function narrate(requests: readonly Asker[], events: readonly TraceEvent[], named: boolean): string {
  const first = events[0];
  if (!first) return '';
  if (first.kind === 'arrived') {
    const asker = required(requests[first.request], 'request');
    const { prefill, decode } = first.pair;
    return `${asker.tenant} sends ${plural(asker.promptTokens, 'token')}${withExtras(asker)}. The router passes them to ${prefill} and ${decode}.`;
  }
  const ids = [...new Set(events.flatMap(requestsOf))].map((request) => requests[request]?.id);
  const sentences: [string, string[]][] = [];
  for (const event of events) {
    const action =
      event.kind === 'sent'
        ? `sends ${nameMessage(event.message)}${event.from === 'router' ? ` to ${event.to}` : ''}`
        : describeEvent(event);
    if (action === null) continue;
    const subject = event.kind === 'landed' ? event.to.replace(HOST_POOL, 'the host tier') : actorOf(event);
    if (sentences.at(-1)?.[0] !== subject) sentences.push([subject, []]);
    // Work that was queued for one request can run in another's step.
    const isLate = ids.length > 1 && (event.kind === 'cleared' || event.kind === 'overran');
    sentences.at(-1)?.[1].push(isLate ? `${action} for ${requests[event.request]?.id}` : action);
  }
  const text = sentences.map(([actor, actions]) => `${capitalise(actor)} ${actions.join(', ')}.`).join(' ');
  return named ? `${ids.slice(0, 3).join(', ')}${ids.length > 3 ? ', …' : ''}: ${text}` : text;
}

function describeEvent(event: TraceEvent): string | null {
  if (event.kind !== 'delivered') return nameAction(event);
  const { message } = event;
  if (message.kind === 'error') return `gets “${describeError(message.error)}”`;
  return `gets ${message.kind === 'request' ? 'the request' : nameMessage(message)}`;
}
