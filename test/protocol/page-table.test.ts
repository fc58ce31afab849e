import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PageTable } from '../../src/protocol/page-table';
import { fromRanges, toRanges } from '../../src/protocol/pages';
import { SEED } from '../support/scenarios';

const pages = fc.array(fc.tuple(fc.nat(12), fc.integer({ min: 1, max: 4 })), { minLength: 1, maxLength: 3 });

test('tables that grow from one another, in any order, each read as a plain list', () => {
  const likeLists = fc.property(fc.array(fc.tuple(fc.nat(), pages)), fc.nat(), fc.nat(), (growths, a, b) => {
    const grown = [{ table: PageTable.EMPTY, list: [] }];
    for (const [parent, more] of growths) {
      const { table, list } = grown[parent % grown.length];
      grown.push({ table: table.concat(more), list: [...list, ...fromRanges(more)] });
    }
    for (const { table, list } of grown.slice(1)) {
      const [from, to] = [a % (3 * list.length), b % (3 * list.length)].sort((x, y) => x - y);
      expect(table.slice(Math.floor(from / 3))).toEqual(toRanges(list.slice(Math.floor(from / 3))));
      const slots = [];
      table.eachRun(from, to - from + 1, 3, (_, slot, count) => slots.push(...fromRanges([[slot, count]])));
      expect(slots).toEqual(fromRanges([[from, to - from + 1]]).map((at) => list[Math.floor(at / 3)] * 3 + (at % 3)));
      for (const other of grown)
        if (table.grewFrom(other.table)) expect(list.slice(0, other.list.length)).toEqual(other.list);
    }
  });
  fc.assert(likeLists, { seed: SEED, numRuns: 300 });
});

test('a table knows what it grew from, and has nothing past its end', () => {
  const table = PageTable.of([[4, 2]]);
  expect(table.concat([[9, 1]]).grewFrom(table)).toBe(true);
  expect(() => table.at(2)).toThrow('has no entry 2');
});
