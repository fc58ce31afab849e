import { expect, test } from 'vitest';
import { BUILT_INS } from '../../../src/scenario/built-ins';
import { actionsOf } from '../../../src/tools/check/groups';
import { assess } from '../../../src/tools/check/judge/assess';
import { rejectionOf } from '../../../src/tools/check/node';
import { scenarioOf } from '../../../src/tools/check/simulate';
import { notAssessed } from '../../../src/tools/check/wording';
import { argumentsLine, found, overridden, rejected, SOUND, startUp, summaryLine, surveyOf } from '../../support/logs';
import { resultOf, run } from '../../support/scenarios';

const large = await surveyOf(startUp('prefill', 8192), startUp('decode', 8192));
const small = await surveyOf(startUp('prefill', 2048), startUp('decode', 8192));
const rangeOf = (surveyed, id) => assess(surveyed).findings.find((finding) => finding.id === id).promptTokens;

async function verdictsAt(surveyed, lengths) {
  const scenario = scenarioOf(surveyed);
  const verdicts = [];
  for (const padToTokens of lengths) {
    const result = await run({ ...scenario, requests: [{ ...scenario.requests[0], padToTokens, maxTokens: 3 }] });
    verdicts.push(resultOf(result, 'yours', 'long').verdict);
  }
  return verdicts;
}

test('the lengths said to hang and to leak are exactly those that do when simulated', { tags: ['slow'] }, async () => {
  const [hangs, leaks] = [rangeOf(small, 'hang'), rangeOf(small, 'length-leak')];
  expect(await verdictsAt(small, [hangs.from - 1, hangs.from, hangs.to, leaks.from, leaks.to, leaks.to + 1])).toEqual([
    'correct',
    'stuck',
    'stuck',
    'leaked',
    'leaked',
    'rejected',
  ]);
});

test('each context that is advised ends what it is advised for', async () => {
  const advised = actionsOf(assess(small)).flatMap(({ flag }) => flag?.match(/^--context-length (\d+)/)?.[1] ?? []);
  const after = advised.map(async (context) => {
    const lowered = await surveyOf(startUp('prefill', 2048, context), startUp('decode', 8192, context));
    const { result, findings } = assess(overridden(lowered, SOUND));
    return [result, findings.some(({ id }) => id === 'hang')];
  });
  expect(await Promise.all(after)).toEqual([
    ['ok', true],
    ['ok', false],
  ]);
});

test('two equally small pools fail the capacity gate, and have no lengths at risk', async () => {
  expect(found(await surveyOf(startUp('prefill', 2048), startUp('decode', 2048)), 'risk')).toEqual([
    'capacity',
    'capacity',
  ]);
});

test.each([
  [{}, 'unknown'],
  [{ version: '0.5.18', deferredRelease: true }, 'risk'],
  [{ version: '0.5.18', patch: 'at-admission' }, 'risk'],
  [{ version: '0.5.18', patch: 'at-admission', deferredRelease: true }, 'unknown'],
  [{ version: '0.5.20', transferBackend: 'mooncake', deferredRelease: true }, 'risk'],
  [{ version: '0.5.21' }, 'unknown'],
  [{ version: '0.5.21', transferBackend: 'mori' }, 'risk'],
  [{ version: '0.5.21', transferBackend: 'nixl' }, 'ok'],
  [{ version: '0.5.22rc1', transferBackend: 'mori' }, 'unknown'],
  [{ version: '0.5.22', transferBackend: 'mori' }, 'ok'],
  [{ version: '0.5.22', deferredRelease: true }, 'unknown'],
  [{ version: '0.5.23', transferBackend: 'other' }, 'unknown'],
  [{ ...SOUND, deferredRelease: false }, 'risk'],
  [{ ...SOUND, holdSeconds: 10 }, 'risk'],
  [{ ...SOUND, holdSeconds: 60, transferTimeoutSeconds: 90 }, 'risk'],
  [{ ...SOUND, holdsDrained: 99, holdsNotDrained: 1 }, 'ok'],
  [{ ...SOUND, holdsDrained: 50, holdsNotDrained: 50 }, 'risk'],
])('large pools with %j are %s', (settings, result) => {
  const held = result === 'ok' && { deferredRelease: true };
  expect(assess(overridden(large, { ...held, ...settings })).result).toBe(result);
});

test.each([
  ['0.5.21', 'mooncake', '0.5.22'],
  ['0.5.22', 'nixl', '0.5.23'],
  ['0.5.22', 'mooncake', undefined],
])(
  '%s on %s is told to upgrade to %s, for the failed send that is taken as drained',
  (version, transferBackend, to) => {
    const upgrade = actionsOf(assess(overridden(large, { version, transferBackend }))).find(
      ({ kind }) => kind === 'upgrade',
    );
    expect(upgrade?.flag.match(/[\d.]+/)[0]).toBe(to);
  },
);

test.each([
  ['0.5.9', 'placeholder'],
  ['0.5.19.post2', 'placeholder'],
  ['0.5.20rc1', undefined],
  ['0.0.0.dev1', undefined],
  ['0.5.20', 'after-forward'],
  ['0.5.21', 'at-admission'],
  ['0.10.0', 'at-admission'],
])('version %s rejects as %s', (version, rejection) =>
  expect(rejectionOf(overridden(large, { version }).nodes[0])).toBe(rejection),
);

test('releases on both sides of the change in acknowledgements are not a pass', async () => {
  const mixed = await surveyOf(
    `sglang==0.5.21\n${startUp('prefill', 8192)}`,
    `sglang==0.5.22\n${startUp('decode', 8192)}`,
  );
  expect(found(overridden(mixed, { transferBackend: 'nixl', deferredRelease: true }), 'unknown')).toEqual([
    'mixed-releases',
  ]);
});

test('the fix closes the range, and auto-truncate is not said to leak', async () => {
  const truncating = overridden(
    await surveyOf(startUp('prefill', 2048).replace('False', 'True'), startUp('decode', 8192)),
    SOUND,
  );
  expect([found(overridden(small, SOUND), 'risk'), found(truncating, 'risk'), found(truncating, 'unknown')]).toEqual([
    ['capacity'],
    ['capacity'],
    ['auto-truncate'],
  ]);
});

test('what says nothing, or describes only one side, is never a pass', async () => {
  for (const text of ['hello', startUp('prefill', 8192), startUp('decode', 8192)])
    expect(assess(overridden(await surveyOf(text), SOUND)).result).toBe('unknown');
});

test('a contradiction is never a pass, though the user outranks what was only inferred', async () => {
  expect(found(overridden(large, { ...SOUND, poolTokens: 2048 }), 'unknown')).toEqual(['conflict', 'conflict']);
  expect(found(await surveyOf(startUp('null', 8192) + rejected(2042)), 'unknown')).toEqual(['conflict']);
  expect(
    found(overridden(await surveyOf(startUp('prefill', 8192, 1310), startUp('decode', 8192)), SOUND), 'unknown'),
  ).toEqual(['conflict']);
  expect(
    found(overridden(await surveyOf('sglang serve --model-path /m'), { role: 'prefill', version: '0.5.18' }), 'risk'),
  ).toContain('placeholder-bug');
});

test('what was seen and not judged is listed, and every note leads to a scenario that exists', async () => {
  const more = "speculative_algorithm='EAGLE', enable_lora=None, disable_radix_cache=False, ";
  const assessment = assess(
    overridden(await surveyOf(argumentsLine('prefill', more), startUp('decode', 8192)), {
      version: '0.5.21',
      transferBackend: 'nixl',
    }),
  );
  expect(notAssessed(assessment)).toEqual(['Speculative decoding.']);
  const scenarios = assessment.findings.flatMap((finding) => finding.scenarios);
  expect(scenarios).toContain('cache-timing');
  expect(scenarios.filter((name) => !BUILT_INS.has(name))).toEqual([]);
});

test('the whole fleet is simulated, and the long prompt goes to the node that has the bug', async () => {
  const fleet = await surveyOf(
    ['logs/new.log', `sglang==0.5.22\n${startUp('prefill', 1024)}`],
    ['logs/old.log', `sglang==0.5.18\n${startUp('prefill', 2048)}`],
    startUp('decode', 6144),
    startUp('decode', 8192),
  );
  const scenario = scenarioOf(fleet, { withNames: true });
  expect(scenario.deployment).toMatchObject({
    rules: 'sglang',
    prefillWorkers: [{ name: 'new', poolTokens: 1024 }, { name: 'old' }],
    decodeWorkers: [{}, {}],
  });
  expect(JSON.stringify(scenarioOf(fleet))).not.toContain('"old"');
  const result = await run(scenario);
  expect(['yours', 'fixed'].map((lane) => resultOf(result, lane, 'long').verdict)).toEqual(['leaked', 'rejected']);
  expect(result.lanes[1].requests.filter(({ verdict }) => verdict !== 'correct')).toHaveLength(1);
});

test('a deployment too large for the simulator is scaled, and says what it assumed', async () => {
  const { deployment, description, scaledFrom } = scenarioOf(await surveyOf(summaryLine(3_000_000, 8_000_000)));
  expect(deployment).toMatchObject({ contextTokens: 2_000_000, prefillPoolTokens: 750_000 });
  expect(scaledFrom).toMatchObject({ contextTokens: 8_000_000, prefillPoolTokens: [3_000_000] });
  expect(description).toMatch(/Assumed: .*decode pool.*divided by 4/);
});
