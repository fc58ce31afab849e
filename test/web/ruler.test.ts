import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { bandsOf } from '../../src/web/stage/lane/bands';
import { forRandomScenarios, run } from '../support/scenarios';

test("the ruler's bands agree with runs at every edge", async () => {
  await forRandomScenarios(40, async (scenario) => {
    for (const lane of scenario.lanes) {
      const { maxTokens } = scenario.requests[0];
      for (const band of bandsOf({ ...scenario.deployment, ...lane }, maxTokens)) {
        for (const padToTokens of [band.from, band.to].filter(Number.isFinite)) {
          const requests = [{ id: 'r', tenant: 't', prompt: '', maxTokens, padToTokens }];
          const result = await run({ ...scenario, requests, lanes: [lane] }, symbolicBackend);
          const verdict = { served: 'correct', leaks: 'garbled', refused: 'rejected' }[band.kind];
          expect(result.lanes[0].requests[0].verdict).toBe(verdict);
        }
      }
    }
  });
});
