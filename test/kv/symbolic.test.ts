import { expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/symbolic';
import { forRandomScenarios, keepingPools, run } from '../support/scenarios';

test('without stop strings it sees the same exposures as the cpu', async () => {
  await forRandomScenarios(60, async (scenario) => {
    const requests = scenario.requests.map((request) => ({ ...request, stop: undefined }));
    const summary = async (backend) =>
      (await run({ ...scenario, requests }, backend)).lanes
        .flatMap((lane) => lane.requests)
        .map(({ status, verdict, endedMs }) => [status, verdict.replace('leaked', 'exposed'), endedMs]);
    expect(await summary(symbolicBackend)).toEqual(await summary(undefined));
  });
});

test("what it says a page holds is in the audit's ledger too", async () => {
  await forRandomScenarios(40, async (scenario) => {
    const { backend, kept } = keepingPools(symbolicBackend);
    const ledgers = [];
    await run(scenario, backend, (lane) => ({ onStep: (_step, { ledger }) => void ledgers.splice(lane, 1, ledger) }));
    for (const [page, holding] of kept[0].pages.decode.entries()) {
      const runs = ledgers[0].decode.contents[page];
      const ends = runs.map((slots) => [slots.writer, slots.position + slots.count]);
      if (holding) expect(ends).toContainEqual([holding.request, holding.end]);
      else expect(ends).toEqual([]);
    }
  });
});
