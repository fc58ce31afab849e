// The rules are those of CTFd's importer, in CTFd/utils/csv/__init__.py, and of its CTFd/schemas/challenges.py.
import { csvParse } from 'd3';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import starter from '../../../public/workshop/starter.json';
import { flagOf } from '../../../src/tools/workshop/attempts';
import { ctfdCsv } from '../../../src/tools/workshop/ctfd';
import { openWorkshop } from '../../../src/tools/workshop/pack';
import { fillText } from '../../../src/tools/workshop/template';

const AWKWARD = ['<script>alert(1)</script>, *or* [this](x) &amp;', '[{"content": "a"}]', '=1+1', '1. One\n\n# Two'];
const awkward = {
  ...starter,
  challenges: [{ ...starter.challenges[0], title: '🔑'.repeat(100), goal: AWKWARD[0], hints: AWKWARD }],
};
const MODEL_FIELDS = ['name', 'description', 'category', 'value', 'state', 'max_attempts'];

const split = (cell) => (cell ? cell.split(',').map((part) => part.trim()) : []);

/** What a player reads, if the Markdown comes to one paragraph with no markup in it. */
function shown(markdown) {
  const [, text] = marked.parse(markdown).match(/^<p>([^<]*)<\/p>\n$/) ?? [];
  const named = { quot: '"', amp: '&' };
  return text?.replace(/&(?:#(\d+)|(\w+));/g, (_, code, name) => (code ? String.fromCodePoint(code) : named[name]));
}

test.each([
  ['the standard set', null],
  ['a file full of commas and markup', awkward],
])('CTFd would import %s whole', (_name, file) => {
  const workshop = openWorkshop(file, 'maple 7');
  const rows = csvParse(ctfdCsv(workshop));
  expect(rows).toHaveLength(workshop.pack.challenges.length);
  for (const [index, { flags, tags, hints, type, type_data, ...model }] of rows.entries()) {
    const challenge = workshop.pack.challenges[index];
    const filled = (text) => fillText(text, workshop.variables);
    // Every other column is passed to the model, which refuses one that it does not know.
    expect(Object.keys(model).filter((column) => !MODEL_FIELDS.includes(column))).toEqual([]);
    expect([type, JSON.parse(type_data), model.state, split(tags).length]).toEqual(['standard', {}, 'visible', 1]);
    expect(`${model.value} ${model.max_attempts}`).toMatch(/^[1-9]\d* 0$/);
    expect([...model.name].length).toBeLessThanOrEqual(80);
    expect(shown(model.description.split('\n\n')[0])).toBe(filled(challenge.goal));
    // Later releases try these two as JSON lists first.
    expect(flags[0] + hints[0]).not.toContain('[');
    expect(split(flags)).toEqual([flagOf(workshop, challenge)]);
    expect(split(hints).map(shown)).toEqual(challenge.hints.map(filled));
  }
});
