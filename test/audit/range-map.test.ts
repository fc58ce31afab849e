import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RangeMap } from '../../src/audit/range-map';
import { SEED } from '../support/scenarios';

test('it reads as a plain list, in runs as long as can be, and a copy is not disturbed', () => {
  const index = fc.oneof(fc.nat(1_600), fc.integer({ min: 508, max: 516 }));
  const writes = fc.array(fc.tuple(index, index, fc.constantFrom('a', 'b', undefined)), { size: 'medium' });
  const likeList = fc.property(writes, index, (all, from) => {
    const [map, list] = [RangeMap.blank(1_601, Object.is), new Array(1_601).fill(undefined)];
    const copies = [];
    for (const [a, b, value] of all) {
      if (a % 3 === 0) copies.push([map.copy(), map.runs()]);
      const [start, end] = [Math.min(a, b), Math.max(a, b) + 1];
      map.set(start, end, value);
      list.fill(value, start, end);
    }
    const runs = [];
    for (let at = from; at < list.length; at++) {
      if (at > from && list[at] && list[at] === list[at - 1]) runs.at(-1).end++;
      else if (list[at]) runs.push({ start: at, end: at + 1, value: list[at] });
    }
    expect([map.runs(from, list.length), map.at(from)]).toEqual([runs, list[from]]);
    for (const [copy, then] of copies) expect(copy.runs()).toEqual(then);
  });
  fc.assert(likeList, { seed: SEED, numRuns: 300 });
});
