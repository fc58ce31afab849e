import { describe, expect, test } from 'vitest';
import { symbolicBackend } from '../../src/kv/symbolic';
import { denseReply } from '../../src/models/copy/reference';
import { countPages } from '../../src/protocol/pages';
import { planScenario } from '../../src/scenario/plan';
import { builtIn, eventsOf, forRandomScenarios, resultOf, run } from '../support/scenarios';

const oneLane = (deployment, requests) => ({
  version: 1,
  deployment: { contextTokens: 64, pageTokens: 8, prefillPoolTokens: 64, decodePoolTokens: 64, ...deployment },
  requests: requests.map((request, index) => ({ id: `r${index}`, tenant: `t${index}`, prompt: 'a', ...request })),
  lanes: [{ name: 'only', rejection: 'placeholder' }],
});
const ofKind = (events, kind) => events.filter((event) => event.kind === kind);

describe('a healthy request', () => {
  test('decode allocates first, and prefill sends each chunk as whole pages', async () => {
    const { events } = await eventsOf(oneLane({ chunkTokens: 20 }, [{ padToTokens: 37, maxTokens: 2 }]));
    expect(ofKind(events, 'allocated').map((event) => event.side)).toEqual(['decode', 'prefill']);
    expect(ofKind(events, 'prefilled').map((event) => event.count)).toEqual([16, 16, 5]);
    expect(ofKind(events, 'landed').map((event) => countPages(event.target))).toEqual([2, 2, 1]);
    expect(ofKind(events, 'landed')[0].atMs).toBeGreaterThan(ofKind(events, 'posted')[0].atMs);
  });

  test('requests that overlap are decoded in one batch', async () => {
    const { events } = await eventsOf(
      oneLane(
        {},
        [0, 1, 2].map((at) => ({ at, maxTokens: 6 })),
      ),
    );
    expect(ofKind(events, 'decoded').map((event) => event.requests)).toContainEqual([0, 1, 2]);
  });

  test('a full pool makes the next request wait, and a small one does not jump the queue', async () => {
    const big = { padToTokens: 40, maxTokens: 8 };
    const { events } = await eventsOf(
      oneLane({}, [
        { at: 0, ...big },
        { at: 1, ...big },
        { at: 2, maxTokens: 1 },
      ]),
    );
    const turns = events.filter((event) => event.side === 'decode' && ['admitted', 'closed'].includes(event.kind));
    expect(turns.slice(0, 4).map((event) => `${event.kind} ${event.request}`)).toEqual([
      'admitted 0',
      'closed 0',
      'admitted 1',
      'admitted 2',
    ]);
  });

  test('decode clips the output to its pool', async () => {
    const { requests } = await eventsOf(oneLane({ decodePoolTokens: 32 }, [{ padToTokens: 20, maxTokens: 40 }]));
    expect(requests[0]).toMatchObject({ verdict: 'correct', replyTokens: 12 });
  });

  test('prompt and output may fill the context, and no more', async () => {
    const { requests } = await eventsOf(
      oneLane(
        {},
        [14, 15].map((maxTokens) => ({ padToTokens: 50, maxTokens })),
      ),
    );
    expect(requests.map((request) => request.status)).toEqual([200, 400]);
  });
});

test('the three engines waste different amounts on a rejected prompt', async () => {
  const result = await run(builtIn('three-engines'));
  const work = (lane) => {
    const { status, prefillTokens, pagesReserved, pagesTransferred } = resultOf(result, lane, 'long');
    return [status, prefillTokens, pagesReserved, pagesTransferred];
  };
  expect(work('buggy')).toEqual([200, 1, 17, 1]);
  expect(work('after-forward')).toEqual([400, 1, 17, 0]);
  expect(work('fixed')).toEqual([400, 0, 17, 0]);
});

describe("at the incident's sizes", () => {
  const send = async (padToTokens, deployment = {}) => {
    const { deployment: sizes } = builtIn('incident');
    const scenario = oneLane({ ...sizes, ...deployment }, [{ padToTokens, maxTokens: 2 }]);
    scenario.lanes.push({ name: 'fixed', rejection: 'at-admission' });
    return (await run(scenario)).lanes.map(({ requests: [request] }) => `${request.status} ${request.verdict}`);
  };

  test('681,273 tokens pass the limit', async () => {
    expect(await send(681_273)).toEqual(['200 correct', '200 correct']);
  });
  test('681,274 do not', async () => {
    expect(await send(681_274)).toEqual(['200 garbled', '400 rejected']);
  });
  test('two equally small pools give a 400', async () => {
    expect(await send(700_000, { decodePoolTokens: 681_280 })).toEqual(['400 rejected', '400 rejected']);
  });
});

describe('on random scenarios', () => {
  test('every request that fits equals the dense reference, and the fixed engines refuse the rest', async () => {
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

  test('after every step each page is either free or held by one request, and at the end all are free', async () => {
    await forRandomScenarios(100, async (scenario) => {
      const ledgers = [];
      await run(scenario, symbolicBackend, (lane) => ({
        onStep(_step, { engine, ledger }) {
          ledgers[lane] = ledger;
          for (const side of ['prefill', 'decode']) {
            const { free, released } = engine[side].allocator;
            const claims = ledger[side].holders.map((holders) => holders.length);
            for (const page of [...free, ...released]) claims[page]++;
            expect(claims.findIndex((count) => count !== 1)).toBe(-1);
          }
        },
      }));
      expect(ledgers.flatMap(({ prefill, decode }) => [prefill.holders, decode.holders]).flat(2)).toEqual([]);
    });
  });
});
