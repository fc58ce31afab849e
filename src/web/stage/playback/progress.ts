import type { EventOf } from '../../../protocol/events';
import { type Leg, legOf, roleOf, type Workers } from '../../../protocol/fleet';
import type { Check, Message } from '../../../protocol/messages';
import { appendRange, countPages, fromRanges, type PageRange } from '../../../protocol/pages';
import type { Role } from '../../../protocol/workers';
import type { Happening, LanePlayback } from './playback';

/** How far one request has come in one lane. */
export interface RequestProgress {
  arrived: boolean;
  /** Prefill has seen it, and so has checked its length. */
  checked: boolean;
  refused: Partial<Record<Role, EventOf<'refused'>>>;
  /** The length that prefill cut it to. */
  truncated: number | null;
  admitted: boolean;
  retired: EventOf<'retired'>['at'] | null;
  prefilledTokens: number;
  /** Every page that each of its two workers gave it, kept after they are released. */
  tables: Record<Role, number[]>;
  cachedPages: number;
  /** Its copy to or from the host tier: the latest, and how that stands. */
  hostCopy: { leg: Leg; pages: number; state: 'posted' | 'landed' | 'lost' } | null;
  /** The pages that decode reserved for the prompt. */
  handles: number;
  /** For a pull. */
  offeredPages: number;
  lease: 'running' | 'expired' | null;
  postedPages: number;
  landedPages: number;
  /** The pages on decode that its own transfer filled. */
  filled: PageRange[];
  lostPages: number;
  /** The kinds of its messages that were lost between the workers. */
  lostMessages: Message['kind'][];
  transferDone: boolean;
  /** Decode took over, and the client began to get tokens. */
  started: boolean;
  alarm: Check | null;
  /** The sequence length of decode's latest read. */
  readSlots: number;
  /** The frame at which each output token was chosen. */
  tokenFrames: number[];
  closed: Partial<Record<Role, boolean>>;
  answered: boolean;
}

export function progressOf(lane: LanePlayback, request: number, frame?: number): RequestProgress {
  const history = lane.historyOf(request, frame);
  const progress: RequestProgress = {
    arrived: history.length > 0,
    checked: false,
    refused: {},
    truncated: null,
    admitted: false,
    retired: null,
    prefilledTokens: 0,
    tables: { prefill: [], decode: [] },
    cachedPages: 0,
    hostCopy: null,
    handles: 0,
    offeredPages: 0,
    lease: null,
    postedPages: 0,
    landedPages: 0,
    filled: [],
    lostPages: 0,
    lostMessages: [],
    transferDone: false,
    started: false,
    alarm: null,
    readSlots: 0,
    tokenFrames: [],
    closed: {},
    answered: false,
  };
  for (const happening of history) advance(progress, request, happening, lane.result.config);
  return progress;
}

function advance(progress: RequestProgress, request: number, { event, frame }: Happening, config: Workers): void {
  if ('target' in event && legOf(event) !== 'handoff') {
    progress.hostCopy = { leg: legOf(event), pages: countPages(event.target), state: event.kind };
    return;
  }
  switch (event.kind) {
    case 'loaded':
      progress.cachedPages += countPages(event.pages);
      break;
    case 'delivered':
      if (event.message.kind === 'request' && roleOf(config, event.to) === 'prefill') progress.checked = true;
      break;
    case 'sent':
      if (event.message.kind === 'transfer-done') progress.transferDone = true;
      break;
    case 'refused':
      progress.refused[roleOf(config, event.worker)] = event;
      break;
    case 'truncated':
      if (roleOf(config, event.worker) === 'prefill') progress.truncated = event.tokens;
      break;
    case 'admitted':
      if (roleOf(config, event.worker) === 'prefill') progress.admitted = true;
      break;
    case 'started':
      progress.started = true;
      progress.transferDone = true;
      break;
    case 'alarm':
      progress.alarm = event.by;
      break;
    case 'retired':
      progress.retired = event.at;
      break;
    case 'leased':
      progress.lease = 'running';
      progress.offeredPages = countPages(event.pages);
      break;
    case 'lease-expired':
      progress.lease = 'expired';
      break;
    case 'allocated':
    case 'reused':
      if (event.kind === 'reused') progress.cachedPages = countPages(event.pages);
      if (roleOf(config, event.worker) === 'decode') progress.handles ||= countPages(event.pages);
      for (const page of fromRanges(event.pages)) progress.tables[roleOf(config, event.worker)].push(page);
      break;
    case 'prefilled':
      progress.prefilledTokens += event.count;
      break;
    case 'posted':
      progress.postedPages += countPages(event.target);
      break;
    case 'landed':
      progress.landedPages += countPages(event.target);
      for (const [first, count] of event.target) appendRange(progress.filled, first, count);
      break;
    case 'lost':
      progress.lostPages += countPages(event.target);
      break;
    case 'dropped':
      if (event.from !== 'router' && event.to !== 'router') progress.lostMessages.push(event.message.kind);
      break;
    case 'decoded':
      progress.readSlots = (event.positions[event.requests.indexOf(request)] ?? 0) + event.count;
      break;
    case 'sampled':
      progress.tokenFrames.push(frame);
      break;
    case 'closed':
      progress.closed[roleOf(config, event.worker)] = true;
      break;
    case 'answered':
      progress.answered = true;
      break;
  }
}
