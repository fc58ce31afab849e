import { expect, test } from 'vitest';
import { symbolicBackend } from '../../../src/kv/host/store';
import { describeCost } from '../../../src/text/costs';
import { withDefences } from '../../../src/tools/matrix/combine';
import { DEFENCES } from '../../../src/tools/matrix/defences';
import { matrixRow, wholeMatrix } from '../../../src/tools/matrix/matrix';
import { builtIn } from '../../support/scenarios';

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

// Columns: one-small-node, two-writers, false-drain, partial-transfer, lease-expires, cache-timing, stale-entry, key-collision.
test.each([
  ['none', 'leak leak leak leak leak revealed leak leak'],
  ['pool as large as the context', 'correct leak leak leak leak revealed leak leak'],
  ['checksum', 'caught leak leak caught caught revealed leak leak'],
  ['canary: raise', 'caught caught caught caught caught revealed caught caught'],
  ['pageTags: on-write', 'caught caught caught caught caught revealed leak leak'],
  ['deferredRelease', 'leak correct leak leak leak revealed leak leak'],
  ['strictDrain', 'leak leak correct leak leak revealed leak leak'],
  ['leaseHeartbeat', 'leak leak leak leak correct revealed leak leak'],
  ['cacheSalt', 'leak leak leak leak leak correct leak correct'],
  ['cacheRollback', 'leak leak leak leak leak revealed correct leak'],
  ['long cache keys', 'leak leak leak leak leak revealed leak correct'],
])('in a fleet, %s gives %s', (defence, expected) => {
  expect(verdicts(rowOf(defence)).slice(9, 17).join(' ')).toBe(expected);
});

// Columns: host-salt, early-read, failed-load, late-store, late-load, wrong-adapter, untagged-key, image-id, late-step, late-zeroing, early-send, source-reused.
test.each([
  ['none', 'revealed leak leak leak leak leak leak leak leak garbled leak leak'],
  ['checksum', 'revealed leak leak leak leak leak leak leak caught caught caught caught'],
  ['canary: raise', 'revealed caught caught caught caught leak leak caught caught caught caught caught'],
  ['cacheSalt', 'revealed leak leak leak leak correct correct correct leak garbled leak leak'],
  ['salted host keys', 'correct leak leak leak leak leak leak leak leak garbled leak leak'],
  ['lock host pages', 'revealed leak leak correct correct leak leak leak leak garbled leak leak'],
  ['complete keys', 'revealed leak leak leak leak correct correct correct leak garbled leak leak'],
  ['wait for queued work', 'revealed leak leak leak leak leak leak leak correct correct leak leak'],
])('with a host tier, adapters or queued work, %s gives %s', (defence, expected) => {
  expect(verdicts(rowOf(defence)).slice(17).join(' ')).toBe(expected);
});

test('the fixes together leave no bug', async () => {
  const row = await matrixRow(DEFENCES.filter(({ change }) => change.fixes));
  expect(new Set(verdicts(row).slice(17))).toEqual(new Set(['correct']));
});

test('a new engine replaces one that a worker has of its own', () => {
  const scenario = builtIn('one-small-node');
  scenario.deployment.prefillWorkers[2].rejection = 'placeholder';
  const { deployment } = withDefences(
    scenario,
    scenario.lanes[0],
    DEFENCES.filter(({ key }) => key === 'at-admission'),
  );
  expect(deployment).toEqual({ prefillWorkers: [{}, {}, { poolTokens: 128 }] });
});

test('a hold that runs out needs bounded transfers as well', () => {
  const verdictUnder = (defence) => rowOf(defence).cells.find(({ scenario }) => scenario === 'hold-runs-out').verdict;
  expect([verdictUnder('deferredRelease'), verdictUnder('maxTransferPages')]).toEqual(['leaked', 'correct']);
});

test('the ideal checks of the symbolic back end catch what the real ones do', { tags: ['slow'] }, async () => {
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
  expect(describeCost(rowOf('canary: raise'))).toMatch(/later tokens \+2\.\d%/);
  expect(costOf('deferredRelease').heldPageMs).toBeGreaterThan(costOf('none').heldPageMs);
  expect(describeCost(rowOf('cacheSalt'))).toMatch(/^first token \+1\d\.\d%/);
  expect(costOf('strictDrain').heldPageMs).toBeGreaterThan(125 * 30_000);
  expect(costOf('at-admission')).toEqual(costOf('none'));
});
