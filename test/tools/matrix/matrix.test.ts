import { expect, test } from 'vitest';
import { symbolicBackend } from '../../../src/kv/host/store';
import { describeCost } from '../../../src/text/costs';
import { DEFENCES } from '../../../src/tools/matrix/catalogue';
import { matrixRow, wholeMatrix } from '../../../src/tools/matrix/matrix';

const matrix = await wholeMatrix();
const rowOf = (name) => matrix.find(({ defence }) => defence === name);
const verdicts = (row) => row.cells.map(({ verdict }) => verdict.replace(/leaked|exposed/, 'leak'));

// Reasoned from the mechanisms. Columns: leak, one-sided-reject, lost-transfer, late-write, early-release, double-release.
test.each([
  ['none', 'leak leak leak leak leak leak'],
  ['pool as large as the context', 'correct leak leak leak leak leak'],
  ['after-forward', 'rejected rejected leak leak leak leak'],
  ['at-admission', 'rejected rejected leak leak leak leak'],
  ['lengthCheck', 'caught caught leak leak leak leak'],
  ['checksum', 'caught caught caught leak leak leak'],
  ['canary: log', 'leak leak leak leak leak leak'],
  ['canary: raise', 'caught caught caught caught caught caught'],
  ['pageTags: on-allocate', 'leak leak leak leak caught caught'],
  ['pageTags: on-write', 'caught caught caught caught caught caught'],
  ['deferredRelease', 'leak leak leak correct leak leak'],
  ['patientProxy', 'leak leak leak correct leak leak'],
  ['zeroOnRelease', 'garbled garbled garbled garbled leak leak'],
])('%s gives %s', (defence, expected) => {
  expect(verdicts(rowOf(defence)).slice(0, 6).join(' ')).toBe(expected);
});

test('a hold that runs out needs bounded transfers as well', () => {
  const verdictUnder = (defence) => rowOf(defence).cells.find(({ scenario }) => scenario === 'hold-runs-out').verdict;
  expect([verdictUnder('deferredRelease'), verdictUnder('maxTransferPages')]).toEqual(['leaked', 'correct']);
});

test('the ideal checks of the symbolic back end catch what the real ones do', async () => {
  // What truncation reads depends on how long the earlier replies were, and these end at stop strings.
  for (const defence of DEFENCES.filter(({ name }) => name !== 'autoTruncate')) {
    expect([defence.name, verdicts(await matrixRow([defence], symbolicBackend))]).toEqual([
      defence.name,
      verdicts(rowOf(defence.name)),
    ]);
  }
});

test('each defence is charged for what it does', () => {
  const costOf = (name) => rowOf(name).cost;
  const promptPages = [63, 125, 188, 250];
  // Both sides sum each healthy prompt. Only prefill sums that of the client who left.
  expect(costOf('checksum').bytesTouched).toBe((2 * promptPages.reduce((a, b) => a + b) + 125) * 64 * 80);
  expect(costOf('checksum').firstTokenMs).toBeGreaterThan(costOf('none').firstTokenMs);
  expect(describeCost(costOf('canary: raise'), costOf('none')).at(-1)).toMatch(/^\+2\.\d%$/);
  expect(costOf('deferredRelease').heldPageMs).toBeGreaterThan(costOf('none').heldPageMs);
  expect(costOf('at-admission')).toEqual(costOf('none'));
});
