/** Neighbouring slots of one page that were written together. */
export interface SlotRun {
  readonly offset: number;
  readonly count: number;
  /** The request that the slots were written for, and the position in it of the first. */
  readonly writer: number;
  readonly position: number;
  /** The request whose prompt the tokens first came from. It differs from `writer` after a leak. */
  readonly origin: number;
  /** Output tokens, as opposed to the prompt's. */
  readonly generated: boolean;
}

/** In order of offset. A gap is slots that hold zeros. Never changed in place, so copies and checkpoints share it. */
export type PageContents = readonly SlotRun[];

export const BLANK_PAGE: PageContents = [];

export function runAt(page: PageContents, offset: number): SlotRun | undefined {
  return page.find((run) => offset >= run.offset && offset < run.offset + run.count);
}

/** The page after a write. What the write does not cover stays as it was. */
export function overwrite(page: PageContents, written: SlotRun): PageContents {
  const end = written.offset + written.count;
  const result: SlotRun[] = [];
  for (const run of page) {
    if (run.offset < written.offset) result.push(clip(run, run.offset, written.offset));
  }
  const previous = result.at(-1);
  if (previous && continues(previous, written)) {
    result[result.length - 1] = resized(previous, previous.offset, end);
  } else {
    result.push(written);
  }
  for (const run of page) {
    if (run.offset + run.count > end) result.push(clip(run, end, Number.POSITIVE_INFINITY));
  }
  return result;
}

function clip(run: SlotRun, from: number, to: number): SlotRun {
  return resized(run, Math.max(run.offset, from), Math.min(run.offset + run.count, to));
}

function resized(run: SlotRun, offset: number, end: number): SlotRun {
  if (offset === run.offset && end - offset === run.count) return run;
  const { writer, origin, generated } = run;
  return { offset, count: end - offset, writer, position: run.position + offset - run.offset, origin, generated };
}

function continues(before: SlotRun, after: SlotRun): boolean {
  return (
    before.offset + before.count === after.offset &&
    before.position + before.count === after.position &&
    before.writer === after.writer &&
    before.origin === after.origin &&
    before.generated === after.generated
  );
}
