import { describe, expect, test } from 'vitest';
import { Audit } from '../../src/audit/audit';
import { ROLES } from '../../src/protocol/workers';

/** Feeds the audit a trace written by hand, over four pages of four slots. */
function auditOf(events, promptOf = (request) => [request]) {
  const reports = [];
  const config = { pageTokens: 4, workers: ROLES.map((id) => ({ id, role: id, poolId: id, poolPages: 4 })) };
  const customers = {
    tenantOf: (request) => `tenant ${request}`,
    promptOf,
    isHealthyReply: (_request, reply) => reply.every((token) => token === 7),
  };
  const audit = new Audit(config, customers, (report) => Object.assign(reports, { [report.request]: report }));
  for (const event of events) audit.observe(event, 0);
  audit.finish();
  return reports;
}
const prompt = (request, tokens, page, decodePage = page) => [
  { kind: 'arrived', request, promptTokens: tokens, maxTokens: 3 },
  { kind: 'allocated', worker: 'decode', request, pages: [[decodePage, 1]] },
  { kind: 'allocated', worker: 'prefill', request, pages: [[page, 1]] },
  { kind: 'prefilled', worker: 'prefill', request, position: 0, count: tokens, last: true },
  { kind: 'landed', from: 'prefill', to: 'decode', request, source: [[page, 1]], target: [[decodePage, 1]] },
  { kind: 'started', request },
];
const decode = (request, position, token = 7) => [
  { kind: 'decoded', worker: 'decode', requests: [request], positions: [position], count: 1 },
  { kind: 'sampled', worker: 'decode', samples: [{ request, token, position: 0 }] },
];
const answer = (request) => ({ kind: 'answered', request, status: 200, error: null });

test("a stranger's slots past the sequence length are not a read", () => {
  expect(auditOf([...prompt(0, 4, 0), ...prompt(1, 2, 0, 1), ...decode(1, 2), answer(1)])[1].verdict).toBe('correct');
});

test('a write into the pages of a running request has it checked again', () => {
  const late = { kind: 'landed', from: 'prefill', to: 'decode', request: 0, source: [[0, 1]], target: [[1, 1]] };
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

test('so does zeroing a page that it holds, and having let go of one', () => {
  const pages = [[1, 1]];
  const running = (...between) => [
    ...prompt(0, 4, 0),
    ...prompt(1, 2, 1),
    ...decode(1, 2),
    ...between,
    ...decode(1, 3),
    answer(1),
  ];
  expect(auditOf(running({ kind: 'cleared', worker: 'decode', request: 0, pages }))[1]).toMatchObject({ badSlots: 3 });
  const reused = [
    { kind: 'released', worker: 'decode', request: 1, pages },
    { kind: 'allocated', worker: 'decode', request: 0, pages },
    { kind: 'landed', from: 'prefill', to: 'decode', request: 0, source: [[0, 1]], target: pages },
  ];
  expect(auditOf(running(...reused))[1].exposedRequests).toEqual([0]);
});

test('prefill’s own read is checked, and its token is no reply until decode takes over', () => {
  const [arrived, reserved, allocated, prefilled] = prompt(1, 2, 0, 1);
  const sampled = { kind: 'sampled', worker: 'prefill', samples: [{ request: 1, token: 7, position: 0 }] };
  const events = [...prompt(0, 4, 0), arrived, reserved, allocated, { ...prefilled, position: 1, count: 1 }, sampled];
  expect(auditOf(events)[1]).toMatchObject({ verdict: 'exposed', replyTokens: 0 });
});

const landing = (request, from, to) => ({
  kind: 'landed',
  from: 'prefill',
  to: 'decode',
  request,
  source: [[from, 1]],
  target: [[to, 1]],
});

test('a request that is given its own page again reads slots written for another position', () => {
  const again = { kind: 'allocated', worker: 'decode', request: 0, pages: [[0, 1]] };
  const [report] = auditOf([...prompt(0, 3, 0), ...decode(0, 3), again, ...decode(0, 4), answer(0)]);
  expect(report).toMatchObject({ verdict: 'garbled', badSlots: 1 });
});

test('a page arrives whole: its empty slots replace what was there', () => {
  const [, report] = auditOf([...prompt(0, 1, 0), ...prompt(1, 3, 1), landing(0, 0, 1), ...decode(1, 3), answer(1)]);
  expect(report.badSlots).toBe(3);
});

test('a bad read still counts after the slots are mended', () => {
  const [, report] = auditOf([
    ...prompt(0, 2, 0),
    ...prompt(1, 3, 1).slice(0, 4),
    ...decode(1, 3),
    landing(1, 1, 1),
    landing(0, 0, 1),
    landing(1, 1, 1),
    ...decode(1, 3),
    answer(1),
  ]);
  expect(report).toMatchObject({ verdict: 'garbled', badSlots: 3 });
});

describe('a request reads the reply of another with the same prompt', () => {
  // Both have page 1. Request 1 writes over position 2, and request 2 then reads it.
  const readerOf = (tokenOf1, promptOf) =>
    auditOf(
      [
        ...prompt(0, 4, 0),
        ...prompt(2, 2, 2, 1),
        ...decode(2, 2),
        ...prompt(1, 2, 1),
        ...tokenOf1,
        ...decode(1, 2),
        ...decode(2, 3),
        answer(2),
      ],
      promptOf,
    ).at(-1);
  const same = (request) => (request === 0 ? [0, 9] : [0, 5]);

  test('which is its own', () => {
    expect(readerOf([], same)).toMatchObject({ request: 2, exposedRequests: [], badSlots: 0 });
  });

  test('unless that reply has taken in a stranger’s token', () => {
    const leak = [
      landing(0, 0, 1),
      { kind: 'sampled', worker: 'decode', samples: [{ request: 1, token: 9, position: 1 }] },
      landing(1, 1, 1),
    ];
    expect(readerOf(leak, same)).toMatchObject({ request: 2, exposedRequests: [0] });
  });

  test('or the prompts are not known, as in a replay', () => {
    expect(readerOf([], () => [])).toMatchObject({ request: 2, exposedRequests: [1] });
  });
});
