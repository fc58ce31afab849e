// The probe against our own lanes, over many seeds: how often it finds each failure, and how often it fails a fix.
import { importSource } from '../support/import-source.js';

const lanes = await importSource('test/support/probed-lanes.ts');
const SEEDS = 20;
/** Runs that share the machine are also each other's noise. */
const TOGETHER = 4;
const SPEED = 2;

const FAILURES = [
  { name: 'the placeholder', scenario: lanes.placeholder },
  { name: 'the late write', scenario: lanes.lateWrite },
  { name: 'the shared cache, by cached_tokens', scenario: lanes.sharedCache, checks: 'cache' },
  // Runs share one event loop. Four at once bury a hit's 10 ms, and the probe then says that it cannot tell.
  {
    name: 'the shared cache, by time',
    scenario: lanes.sharedCache,
    checks: 'cache',
    gateway: lanes.HIDING_COUNTS,
    together: 1,
  },
];

async function resultsOf({ scenario, checks, gateway: settings }, seed) {
  const { probe, serve } = await import('../../dist/cli/api.js');
  const served = await serve(scenario, { speed: SPEED });
  const results = [];
  for (const lane of served.lanes) {
    const gateway = settings && (await lanes.gatewayTo(lane.url, settings));
    const report = await probe({ url: (gateway ?? lane).url, seed, checks, ...lanes.KEYS });
    if (report.result !== (lane.name === 'fixed' ? 'pass' : 'fail'))
      for (const { name, outcome, detail } of report.checks)
        console.log(`  Seed ${seed}, ${lane.name}, ${name}: ${outcome}. ${detail}`);
    results.push(report.result);
    gateway?.close();
  }
  await served.close();
  return results;
}

/** Returns how many results are not the expected ones. */
export async function probeServed(firstSeed, seeds = SEEDS) {
  let wrong = 0;
  for (const failure of FAILURES) {
    const [results, { together = TOGETHER }] = [[], failure];
    while (results.length < seeds) {
      const run = (_, index) => resultsOf(failure, firstSeed + results.length + index);
      results.push(...(await Promise.all(Array.from({ length: Math.min(together, seeds - results.length) }, run))));
    }
    const times = (lane, result) => results.filter((each) => each[lane] === result).length;
    const missed = 2 * seeds - times(0, 'fail') - times(1, 'pass');
    console.log(
      `${missed > 0 ? '✗' : '✓'} ${failure.name}, over ${seeds} seeds: the bug failed ${times(0, 'fail')} times and passed ${times(0, 'pass')}; its fix passed ${times(1, 'pass')} and failed ${times(1, 'fail')}.`,
    );
    wrong += missed;
  }
  return wrong;
}
