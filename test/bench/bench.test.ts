import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { weightsOrSkip } from '../support/weights';
import { format } from './format.js';
import { mustAgree } from './timing.js';

// No time is judged here: only that the benchmark still runs, and that its kernels agree.
test('the benchmark gives its ratios and names the adapter', { tags: ['slow'] }, async (context) => {
  await weightsOrSkip(context);
  const { stdout } = await promisify(execFile)(process.execPath, ['test/bench/run.js', '--quick', '--json']);
  const result = JSON.parse(stdout);
  for (const name of [
    'allTiedVsRead',
    'attentionVsRead',
    'pagedVsContiguous',
    'webgpuVsCpu',
    'roundTrips',
    'replayPagesOf1Vs64',
    'twelveWorkersVsTwo',
    'modelVsPeer',
    'decodeVsRead',
    'longVsShort',
    'dispatchesPerToken',
  ])
    expect(result.ratios[name]).toBeGreaterThan(0);
  expect(format(result)).toContain(`Adapter: ${result.adapter}`);
  expect(() => mustAgree('These', 1, 2)).toThrow('disagree');
});
