import { describe, expect, test } from 'vitest';
import { assess } from '../../../src/tools/check/findings';
import { rejectionOf } from '../../../src/tools/check/node';
import { scenarioOf } from '../../../src/tools/check/simulate';
import { found, nodesOf, rejected, startUp, summaryLine, told } from '../../support/logs';
import { resultOf, run } from '../../support/scenarios';

describe('findings', () => {
  const small = nodesOf(startUp('prefill', 2048), startUp('decode', 3072));
  const large = nodesOf(startUp('prefill', 8192), startUp('decode', 8192));

  test('the lengths at risk are exactly those that leak when simulated', async () => {
    const { from, to } = assess(small).findings[0].promptTokens;
    const scenario = scenarioOf(small);
    const verdicts = [];
    for (const padToTokens of [from - 1, from, to, to + 1]) {
      const result = await run({ ...scenario, requests: [{ ...scenario.requests[0], padToTokens }] });
      verdicts.push(resultOf(result, 'yours', 'long').verdict);
    }
    expect(verdicts).toEqual(['correct', 'leaked', 'leaked', 'rejected']);
  });

  test('two equally small pools fail the capacity gate, and have no lengths at risk', () => {
    expect(found(nodesOf(startUp('prefill', 2048), startUp('decode', 2048)), 'risk')).toEqual(['capacity', 'capacity']);
  });

  test('a large pool does not clear an unknown or an old engine', () => {
    expect([undefined, '0.5.19', '0.5.22'].map((version) => assess(told(large, { version })).result)).toEqual([
      'unknown',
      'risk',
      'ok',
    ]);
    expect(assess(told(large, { version: '0.5.18', patch: 'after-forward' })).result).toBe('unknown');
    expect(assess(told(large, { version: '0.5.18', patch: 'after-forward', deferredRelease: true })).result).toBe('ok');
    expect(found(told(large, { version: '0.5.22', deferredRelease: false }), 'risk')).toContain('late-write');
  });

  test.each([
    ['0.5.9', 'placeholder'],
    ['0.5.19.post2', 'placeholder'],
    ['0.5.20rc1', undefined],
    ['0.0.0.dev1', undefined],
    ['0.5.20', 'after-forward'],
    ['0.5.21', 'at-admission'],
    ['0.10.0', 'at-admission'],
  ])('version %s rejects as %s', (version, rejection) =>
    expect(rejectionOf(told(large, { version })[0])).toBe(rejection),
  );

  test('the fix closes the range, and auto-truncate opens it again', () => {
    const fixed = (text) => told(nodesOf(text), { version: '0.5.22' });
    expect(found(fixed(startUp('prefill', 2048)), 'risk')).toEqual(['capacity']);
    expect(found(fixed(startUp('prefill', 2048).replace('False', 'True')), 'risk')).toEqual([
      'length-leak',
      'capacity',
    ]);
  });

  test('what says nothing, or describes only one side, is never a pass', () => {
    expect(assess(nodesOf('hello')).result).toBe('unknown');
    for (const role of ['prefill', 'decode'])
      expect(assess(told(nodesOf(startUp(role, 8192)), { version: '0.5.22' })).result).toBe('unknown');
  });

  test('a contradiction is never a pass, though the user outranks what was only inferred', () => {
    expect(found(told(large, { version: '0.5.22', poolTokens: 2048 }), 'unknown')).toEqual(['conflict', 'conflict']);
    expect(found(nodesOf(startUp('null', 8192) + rejected(2042)), 'unknown')).toEqual(['conflict']);
    expect(
      found(told(nodesOf('sglang serve --model-path /m'), { role: 'prefill', version: '0.5.18' }), 'risk'),
    ).toEqual(['placeholder-bug']);
  });

  test('a deployment too large for the simulator is scaled, and says what it assumed', () => {
    const { deployment, description } = scenarioOf(nodesOf(summaryLine(3_000_000, 8_000_000)));
    expect(deployment).toMatchObject({ contextTokens: 2_000_000, prefillPoolTokens: 750_000 });
    expect(description).toMatch(/Assumed: .*decode pool.*divided by 4/);
  });
});
