import { expect, test } from 'vitest';
import { lengthBands, sizesOfPair } from '../../src/engine/lengths';
import { symbolicBackend } from '../../src/kv/host/store';
import { planScenario } from '../../src/scenario/plan';
import { withAndWithout } from '../../src/tools/matrix/combine';
import { DEFENCES } from '../../src/tools/matrix/defences';
import { FAILURES } from '../../src/tools/matrix/failures';
import { checkedAgainst } from '../../src/web/stage/lane/ruler';
import { builtIn, QUICK_BUILT_INS, run } from '../support/scenarios';

test('no run of a built-in or a matrix cell goes against its bands', { tags: ['slow'] }, async () => {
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
        const { maxTokens, faults } = planned[result.request];
        const asked = { maxTokens, prefillRejects: faults.some(({ kind }) => kind === 'prefill-rejects') };
        const bands = checkedAgainst(lengthBands(sizesOfPair(config, result.pair), asked), result);
        if (bands.some(({ fate }) => fate === 'other')) against.push([scenario.title, name, result.id, result.verdict]);
      }
    }
  }
  expect(against).toEqual([]);
});

test('a band that the run went against makes no claim', () => {
  const bands = [{ fate: 'leaks', from: 1, to: 9 }];
  expect(checkedAgainst(bands, { promptTokens: 5, verdict: 'aborted' })[0].fate).toBe('other');
});
