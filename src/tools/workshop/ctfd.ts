// The CSV that CTFd reads as Challenges, with Import CSV in its admin panel.
import { csvFormat } from 'd3';
import { cutTo } from '../../base/format';
import { textCell } from '../../base/printable';
import { LIMITS } from '../../scenario/limits';
import { flagOf } from './attempts';
import type { Workshop } from './entries';
import { fillText } from './template';

const MAX_NAME_CHARACTERS = 80;
const POINTS = { core: 100, further: 200 };

export function ctfdCsv(workshop: Workshop): string {
  const { pack, variables } = workshop;
  const markdownOf = (template: string): string =>
    asMarkdown(cutTo(fillText(template, variables).trim(), LIMITS.descriptionLength));
  const rows = pack.challenges.map((challenge, index) => ({
    name: cutTo(textCell(`${index + 1}. ${challenge.title}`), MAX_NAME_CHARACTERS),
    description: `${markdownOf(challenge.goal)}\n\nSolve challenge ${index + 1} in the KV Leak Lab workshop, and submit the \`kvlab{...}\` flag that it gives you.`,
    category: challenge.core ? 'Core' : 'Further',
    value: challenge.core ? POINTS.core : POINTS.further,
    type: 'standard',
    state: 'visible',
    max_attempts: 0,
    flags: flagOf(workshop, challenge),
    tags: 'kv-leak-lab',
    hints: challenge.hints.map(markdownOf).filter(Boolean).join(','),
    // Older releases parse this as JSON even when it is empty.
    type_data: '{}',
  }));
  return `${csvFormat(rows)}\n`;
}

/**
 * CTFd renders these as Markdown that may hold HTML, and splits hints at every comma. Only later releases take a JSON
 * list instead. A character reference survives both, and starts no formula in a spreadsheet.
 */
function asMarkdown(text: string): string {
  return text.replace(/^[^\p{L}\p{N}]|(?<=^\d+)[.)]|[,&<>*_`~|[\]\\\p{Cc}]/gu, (mark) => `&#${mark.codePointAt(0)};`);
}
