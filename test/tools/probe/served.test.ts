// The probe against our own lanes. `npm run conformance -- --only served` does the same over many seeds.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { probe, serve } from '../../../src/api';
import { gatewayTo, HIDING_COUNTS, KEYS, lateWrite, placeholder, sharedCache } from '../../support/probed-lanes';

/** Gives each lane's result, and its last check's words. */
async function probeLanes({ onTestFinished }, scenario, speed, options, through?) {
  const { lanes, close } = await serve(scenario, { speed });
  onTestFinished(close);
  const reports = [];
  for (const lane of lanes) {
    const gateway = through && (await gatewayTo(lane.url, through));
    if (gateway) onTestFinished(gateway.close);
    const report = await probe({ url: (gateway ?? lane).url, seed: 1, ...KEYS, ...options });
    reports.push({ ...report, said: `${report.result}: ${report.checks.at(-1).detail}`, audit: lane.audit() });
  }
  return reports;
}
const saidBy = (reports) => reports.map(({ said }) => said);
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const withDeployment = (scenario, more) => ({ ...scenario, deployment: { ...scenario.deployment, ...more } });
const smallCache = withDeployment(sharedCache, { ...placeholder.deployment });

describe.concurrent('aborts', { tags: ['slow'] }, () => {
  test.for([KEYS, { keyA: 'bob', keyB: 'alice' }])('finds a late write, with A as $keyA', async (keys, context) => {
    const [buggy, fixed] = await probeLanes(context, lateWrite, 2, { checks: 'aborts', ...keys });
    expect(saidBy([buggy, fixed])).toEqual(matching(/^fail: .*\d+ races?/, /^pass: \d+ races were tried/));
    expect(fixed.audit.verdicts.correct + fixed.audit.verdicts.aborted).toBe(fixed.audit.requests);
  });
});

describe.concurrent('cache', () => {
  const CACHE = { checks: ['cache'] };

  test('goes by cached_tokens, says what a salt does, and is not fooled by its own last run', {
    tags: ['slow'],
  }, async (context) => {
    const { lanes, close } = await serve(smallCache, { speed: 1_000 });
    context.onTestFinished(close);
    const said = [];
    for (const { url } of [...lanes, ...lanes])
      said.push((await probe({ url, seed: 1, ...KEYS, ...CACHE })).checks.at(-1));
    const pair = [
      { outcome: 'fail', detail: expect.stringMatching(/2 of B’s 2.*no hit, and with A’s salt borrowed it did/) },
      { outcome: 'pass', detail: expect.stringMatching(/0 of B’s 12 repeats, and 12 of A’s.*no hit either/) },
    ];
    expect(said).toMatchObject([...pair, ...pair]);
  });

  test.for(['round-robin', 'cache-aware'])(
    'finds the worker that has the prompt: %s',
    { tags: ['slow'] },
    async (routing, context) => {
      const fleet = withDeployment(smallCache, { routing, prefillWorkers: [{}, {}, {}, {}, {}] });
      expect(saidBy(await probeLanes(context, fleet, 1_000, CACHE))).toEqual(
        matching(/^fail/, /^pass: Tenant A’s own/),
      );
    },
  );

  test('finds a fleet that a gateway hides, whose workers take turns', { tags: ['slow'] }, async (context) => {
    const fleet = withDeployment(smallCache, { prefillWorkers: [{}, {}, {}] });
    const reports = await probeLanes(context, fleet, 1_000, { ...CACHE, prefillPool: 128 }, { onlyV1: true });
    expect(saidBy(reports)).toEqual(matching(/^fail/, /^pass: Tenant A’s own/));
  });

  test.for([
    ['sets the salt from the key', (body, key) => Object.assign(body, { cache_salt: key }), /^pass.*no hit either/],
    [
      'lets a client’s salt stand',
      (body, key) => Object.assign(body, { cache_salt: body.cache_salt ?? key }),
      /^pass.*stay secret/,
    ],
    ['drops the salt', (body) => delete body.cache_salt, /^fail.*made no difference/],
  ])('behind a gateway that %s', async ([, edit, expected], context) => {
    const shared = { ...smallCache, lanes: [smallCache.lanes[0]] };
    const gateway = { edit: (body, { authorization }) => edit(body, authorization) };
    expect(saidBy(await probeLanes(context, shared, 1_000, CACHE, gateway))).toEqual(matching(expected));
  });

  test('goes by time where no count is given', { tags: ['slow'] }, async (context) => {
    // Many small chunks make a miss slow on the simulated clock, at little cost to this machine.
    const slow = withDeployment(smallCache, { chunkTokens: 8 });
    // The load eases when the trials with a salt begin, which must not pass for a hit.
    const edit = ({ cache_salt }) => cache_salt ?? sleep(40);
    const reports = await probeLanes(context, slow, 2, CACHE, { ...HIDING_COUNTS, edit });
    expect(saidBy(reports)).toEqual(matching(/^fail.*median time/, /^pass.*median time/));
  });

  test('with one key it is not run, which is no pass if it was asked for', async (context) => {
    const fixed = { ...smallCache, lanes: [smallCache.lanes[1]] };
    const [asked] = await probeLanes(context, fixed, 1_000, { checks: 'over-length, Cache', keyB: 'alice' });
    expect(asked).toMatchObject({
      result: 'inconclusive',
      checks: ['control', 'wrap', 'over-length'].map((name) => ({ name, outcome: 'pass' })),
      notRun: [{ name: 'aborts' }, { name: 'cache', why: expect.stringContaining('two different tenants’ keys') }],
    });
  });
});

describe.concurrent('a fleet', () => {
  const fleetOf = (last) => ({
    ...withDeployment(placeholder, { prefillWorkers: [...Array(7).fill({}), last] }),
    lanes: [placeholder.lanes[1]],
  });
  const FLAGS = { checks: 'over-length', prefillPool: 128 };

  test('one buggy worker in eight fails, also where a flag gives the pool', async (context) => {
    const fleet = fleetOf({ rejection: 'placeholder' });
    expect(saidBy(await probeLanes(context, fleet, 1_000, FLAGS))).toEqual(matching(/^fail/));
  });

  test('workers that only the answers name are reached too', async (context) => {
    const gateway = { onlyV1: true, passed: ['x-kvlab-prefill-worker'] };
    for (const at of [0, 3, 6]) {
      const prefillWorkers = Array(8).fill({}).with(at, { rejection: 'placeholder' });
      const fleet = withDeployment(fleetOf({}), { prefillWorkers });
      expect(saidBy(await probeLanes(context, fleet, 1_000, FLAGS, gateway))).toEqual(matching(/^fail/));
    }
  });

  test('eight sound ones pass only where the answers name each', async (context) => {
    const [named] = await probeLanes(context, fleetOf({}), 1_000, FLAGS);
    const [nameless] = await probeLanes(context, fleetOf({}), 1_000, FLAGS, {});
    expect(saidBy([named, nameless])).toEqual(matching(/^pass.*Each of the 8/, /^inconclusive.*do not say which/));
  });
});

test.each([
  [undefined, /^options.url: /],
  [{ url: 'http://llm.example' }, /^options.url: .*not loopback/],
  [{ url: 'http://127.0.0.1:0', checks: ['wrap'] }, /^options.checks/],
  [{ url: 'http://127.0.0.1:0', keyA: 'two\nlines' }, /^options.keyA: /],
])('the function keeps the command’s guards: %j', async (options, message) => {
  await expect(probe(options)).rejects.toMatchObject({ name: 'InputError', message: expect.stringMatching(message) });
});
