import { describe, expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/host/store';
import { denseReply } from '../../src/models/copy/reference';
import { planScenario } from '../../src/scenario/plan';
import { heldPages, misplacedPages } from '../support/ownership';
import { forRandomScenarios, run } from '../support/scenarios';

describe('on random scenarios', () => {
  test('every request that fits equals the dense reference, and the fixed engines refuse the rest', {
    tags: ['slow'],
  }, async () => {
    const seen = new Set();
    await forRandomScenarios(200, async (scenario) => {
      const { contextTokens, pageTokens, prefillPoolTokens, decodePoolTokens } = scenario.deployment;
      const smallestPool = Math.floor(Math.min(prefillPoolTokens, decodePoolTokens) / pageTokens) * pageTokens;
      const plan = planScenario(scenario);
      for (const lane of (await run(scenario)).lanes) {
        for (const [index, { tokens: prompt, maxTokens }] of plan.requests.entries()) {
          const { verdict, tokens, exposedTenants } = lane.requests[index];
          const fits =
            prompt.length < Math.min(contextTokens, smallestPool) - 6 && prompt.length + maxTokens <= contextTokens;
          seen.add(verdict);
          if (fits) {
            expect(verdict).toBe('correct');
            expect(tokens.length).toBeGreaterThan(0);
            expect(tokens.map(({ token }) => token)).toEqual(denseReply(prompt, tokens.length));
          } else if (lane.name !== 'placeholder') {
            expect([verdict, exposedTenants]).toEqual(['rejected', []]);
          }
        }
      }
    });
    expect([...seen].sort()).toEqual(['correct', 'exposed', 'garbled', 'leaked', 'rejected']);
  });

  test('after every step each page is either free or held by one request, and at the end all are free', {
    tags: ['slow'],
  }, async () => {
    await forRandomScenarios(100, async (scenario) => {
      const ledgers = [];
      await run(scenario, symbolicBackend, (lane) => ({
        onStep(_step, state) {
          ledgers[lane] = state.ledger;
          expect(misplacedPages(state)).toEqual([]);
        },
      }));
      expect(ledgers.flatMap(heldPages)).toEqual([]);
    });
  });
});
