import { expect, test } from 'vitest';
import { Audit } from '../../src/audit/audit';
import { builtIn, resultOf, run, textOf } from '../support/scenarios';

/** Feeds the audit a trace written by hand, over four pages of four slots. */
function auditOf(events, healthy = [7, 7, 7]) {
  const reports = [];
  const sizes = { pageTokens: 4, prefillPoolTokens: 16, decodePoolTokens: 16 };
  const customers = { tenantOf: (request) => `tenant ${request}`, healthyReply: () => healthy };
  const audit = new Audit(sizes, customers, (report) => reports.splice(report.request, 0, report));
  for (const event of events) audit.observe(event, 0);
  audit.finish();
  return reports;
}
const prompt = (request, tokens, page, decodePage = page) => [
  { kind: 'arrived', request, promptTokens: tokens, maxTokens: 3 },
  { kind: 'allocated', side: 'decode', request, pages: [[decodePage, 1]] },
  { kind: 'allocated', side: 'prefill', request, pages: [[page, 1]] },
  { kind: 'prefilled', request, position: 0, count: tokens, last: true },
  { kind: 'landed', request, source: [[page, 1]], target: [[decodePage, 1]] },
  { kind: 'started', request },
];
const decode = (request, position, token = 7) => [
  { kind: 'decoded', requests: [request], positions: [position], count: 1 },
  { kind: 'sampled', side: 'decode', samples: [{ request, token, position: 0 }] },
];
const answer = (request) => ({ kind: 'answered', request, status: 200, error: null });

test("a stranger's slots past the sequence length are not a read", () => {
  expect(auditOf([...prompt(0, 4, 0), ...prompt(1, 2, 0, 1), ...decode(1, 2), answer(1)])[1].verdict).toBe('correct');
});

test('a write into the pages of a running request has it checked again', () => {
  const late = { kind: 'landed', request: 0, source: [[0, 1]], target: [[1, 1]] };
  const trace = (token) => [
    ...prompt(0, 4, 0),
    ...prompt(1, 2, 1),
    ...decode(1, 2),
    late,
    ...decode(1, 3, token),
    answer(1),
  ];
  expect(auditOf(trace(7))[1]).toMatchObject({ verdict: 'leaked', exposedRequests: [0] });
  expect(auditOf(trace(0))[1].verdict).toBe('exposed');
});

test('a reply that differs from the dense reference is garbled, and one that never ends is stuck', () => {
  const reports = auditOf([...prompt(0, 2, 0), ...decode(0, 2, 8), answer(0), ...prompt(1, 2, 1)]);
  expect(reports.map(({ verdict, status }) => [verdict, status])).toEqual([
    ['garbled', 200],
    ['stuck', null],
  ]);
});

test("a stranger's token that decode copies again from its own reply is still the stranger's", async () => {
  const scenario = builtIn('leak');
  scenario.requests[2].stop = undefined;
  const long = resultOf(await run(scenario), 'buggy', 'long');
  const copiedAgain = long.tokens.filter(({ source, token }) => source.writer === long.request && token !== 0);
  expect(copiedAgain.length).toBeGreaterThan(0);
  expect(copiedAgain.filter(({ foreign, source }) => !foreign || source.origin !== 1)).toEqual([]);
});

test("one's own earlier prompt in a reply is garbled, not leaked", async () => {
  const scenario = builtIn('leak');
  for (const request of scenario.requests) request.tenant = 'law-firm';
  const long = resultOf(await run(scenario), 'buggy', 'long');
  expect([long.verdict, textOf(long)]).toEqual(['garbled', expect.stringContaining('sk-demo')]);
});

test("a stranger's token that a stop string keeps from the client is exposed, not leaked", async () => {
  const scenario = builtIn('leak');
  scenario.requests[2].stop = 'Payments run';
  const long = resultOf(await run(scenario), 'buggy', 'long');
  expect([long.verdict, textOf(long)]).toEqual(['exposed', '▸']);
});
