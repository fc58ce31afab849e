import { csvFormatRows, groups } from 'd3';
import { textCell } from '../../../base/csv';
import { plainName } from '../completion-code';
import type { Workshop } from '../entries';
import type { HandIn } from './hand-in';
import { readHandIns, type Source, type Unread } from './read';

export interface Learner extends HandIn {
  /** Where each of their hand-ins was found. */
  places: string[];
}

export interface ClassResults {
  learners: Learner[];
  unread: Unread[];
  csv: string;
}

export function classResults(workshop: Workshop, sources: readonly Source[]): ClassResults {
  const { handIns, unread } = readHandIns(workshop, sources);
  // Files with no name are not one learner's.
  const learners = groups(handIns, ({ name }, index) => plainName(name) || index)
    .map(([, own]) => joined(own, workshop))
    .sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
  return { learners, unread, csv: resultsCsv(workshop, learners) };
}

function joined(handIns: (HandIn & { place: string })[], { pack }: Workshop): Learner {
  const name = handIns[0]?.name ?? '';
  const hints = handIns.flatMap((handIn) => handIn.hints ?? []);
  const notes = [
    ...new Set(handIns.flatMap((handIn) => handIn.notes)),
    ...(handIns.length > 1 ? [`${handIns.length} hand-ins under this name were joined.`] : []),
    ...(name === '' ? [`No name was entered in ${handIns[0]?.place}.`] : []),
  ];
  return {
    name,
    solved: pack.challenges.map((_, index) => handIns.some(({ solved }) => solved[index])),
    hints: hints.length > 0 ? Math.max(...hints) : null,
    notes,
    places: handIns.map(({ place }) => place),
  };
}

function resultsCsv({ pack, classCode }: Workshop, learners: Learner[]): string {
  const header = ['name', 'class', 'solved', 'core_solved', 'hints', 'from', 'notes'];
  const rows = learners.map(({ name, solved, hints, places, notes }) => [
    textCell(name),
    textCell(classCode),
    String(solved.filter(Boolean).length),
    String(pack.challenges.filter(({ core }, index) => core && solved[index]).length),
    String(hints ?? ''),
    textCell(places.join('; ')),
    textCell(notes.join(' ')),
    ...solved.map((done) => (done ? '1' : '0')),
  ]);
  const challenges = pack.challenges.map(({ id }, index) => `${index + 1}_${id}`);
  // Without the mark, Excel garbles accented names.
  return `\uFEFF${csvFormatRows([[...header, ...challenges], ...rows])}\n`;
}
