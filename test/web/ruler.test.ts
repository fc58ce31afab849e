import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { configForPair } from '../../src/protocol/fleet';
import { planScenario } from '../../src/scenario/plan';
import { withAndWithout } from '../../src/tools/matrix/combine';
import { DEFENCES } from '../../src/tools/matrix/defences';
import { FAILURES } from '../../src/tools/matrix/failures';
import { bandsOf, checkedAgainst } from '../../src/web/stage/lane/bands';
import { builtIn, forRandomScenarios, QUICK_BUILT_INS, run } from '../support/scenarios';

const ON_A_COLD_POOL = { fits: 'correct', leaks: 'garbled', refused: 'rejected' };

test("the ruler's bands agree with runs at every edge", async () => {
  await forRandomScenarios(40, async (scenario) => {
    for (const lane of scenario.lanes) {
      const { maxTokens } = scenario.requests[0];
      for (const band of bandsOf({ ...scenario.deployment, ...lane, defences: {} }, { maxTokens, faults: [] })) {
        for (const padToTokens of [band.from, band.to].filter(Number.isFinite)) {
          const requests = [{ id: 'r', tenant: 't', prompt: '', maxTokens, padToTokens }];
          const result = await run({ ...scenario, requests, lanes: [lane] }, symbolicBackend);
          expect(result.lanes[0].requests[0].verdict).toBe(ON_A_COLD_POOL[band.kind]);
        }
      }
    }
  });
});

test('no run of a built-in or a matrix cell goes against its bands', async () => {
  const cells = FAILURES.flatMap(({ scenario }) =>
    DEFENCES.map((defence) => withAndWithout(builtIn(scenario), [defence])).map((cell) => ({
      ...cell,
      lanes: cell.lanes.slice(1),
    })),
  );
  const against = [];
  for (const scenario of [...QUICK_BUILT_INS.map(builtIn), ...cells]) {
    const { requests: planned } = planScenario(scenario);
    for (const { name, config, requests } of (await run(scenario, symbolicBackend)).lanes) {
      for (const result of requests.filter(({ pair }) => pair)) {
        const bands = checkedAgainst(bandsOf(configForPair(config, result.pair), planned[result.request]), result);
        if (bands.some(({ kind }) => kind === 'other')) against.push([scenario.title, name, result.id, result.verdict]);
      }
    }
  }
  expect(against).toEqual([]);
});

test('a band that the run went against makes no claim', () => {
  const bands = [{ kind: 'leaks', from: 1, to: 9 }];
  expect(checkedAgainst(bands, { promptTokens: 5, verdict: 'aborted' })[0].kind).toBe('other');
});
