import { count, plural } from '../../../base/format';
import type { TraceEvent } from '../../../protocol/events';
import { legOf, ownerOf } from '../../../protocol/fleet';
import { countPages } from '../../../protocol/pages';
import type { Party } from '../../../protocol/workers';
import { actorOf, nameAction, nameMessage } from '../../../text/narration';
import type { Happening, LanePlayback } from '../playback/playback';

/** An arrow in a sequence diagram, or a note where `from` and `to` are the same. */
export interface Line {
  frame: number;
  from: Party;
  to: Party;
  label: string;
  pages?: boolean;
}

/** A request's lines in one lane. Work that repeats is told once, with its total. */
export function sequenceOf(lane: LanePlayback, request: number): Line[] {
  const lines: Line[] = [];
  const repeats = new Map<string, { line: Line; total: number }>();
  const tally = (key: string, line: Omit<Line, 'label'>, amount: number, label: (total: number) => string): void => {
    const repeat = repeats.get(key) ?? { line: { ...line, label: '' }, total: 0 };
    if (repeat.total === 0) lines.push(repeat.line);
    repeat.total += amount;
    repeat.line.label = label(repeat.total);
    repeats.set(key, repeat);
  };
  for (const { frame, event } of lane.historyOf(request)) {
    const note = { frame, from: actorOf(event), to: actorOf(event) };
    const label = nameAction(event);
    if (event.kind === 'sent') lines.push({ ...note, to: event.to, label: nameMessage(event.message) });
    else if (event.kind === 'prefilled')
      tally(event.kind, note, event.count, (total) => `runs ${plural(total, 'token')}`);
    else if (event.kind === 'decoded') tally(event.kind, note, 1, (total) => `reads its pages, ${count(total)}×`);
    else if (event.kind === 'allocated' && repeats.has(`reserved ${event.worker}`))
      tally(`more ${event.worker}`, note, countPages(event.pages), (total) => `reserves ${plural(total, 'more page')}`);
    else if (event.kind === 'allocated') tally(`reserved ${event.worker}`, note, 1, () => label ?? '');
    else if (event.kind === 'landed' && legOf(event) === 'store') lines.push({ ...note, label: 'its store lands' });
    else if (event.kind === 'landed' && legOf(event) === 'handoff') {
      const [from, to] = [ownerOf(lane.result.config, event.from).id, ownerOf(lane.result.config, event.to).id];
      tally(event.kind, { frame, from, to, pages: true }, countPages(event.target), (total) => plural(total, 'page'));
    } else if (label && !isRoutine(event)) lines.push({ ...note, label });
  }
  return lines;
}

function isRoutine(event: TraceEvent): boolean {
  return (
    (event.kind === 'posted' && legOf(event) === 'handoff') ||
    event.kind === 'cleared' ||
    (event.kind === 'reused' && event.pages.length === 0)
  );
}

/** The first frame at which two lanes treat a request differently. Page numbers and batch mates do not count. */
export function firstDifference(lanes: readonly LanePlayback[], request: number): number | undefined {
  const [left, right] = lanes.map((lane) => lane.historyOf(request));
  if (!left || !right) return undefined;
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const [a, b] = [left[index], right[index]];
    if (gist(a, request) !== gist(b, request))
      return Math.min(...[a, b].flatMap((happening) => happening?.frame ?? []));
  }
  return undefined;
}

function gist(happening: Happening | undefined, request: number): string {
  if (!happening) return '';
  const { event } = happening;
  if (event.kind === 'sampled') return `token ${event.samples.find((sample) => sample.request === request)?.token}`;
  if (event.kind === 'decoded') return event.kind;
  return `${actorOf(event)} ${event.kind} ${'message' in event ? nameMessage(event.message) : nameAction(event)}`;
}
