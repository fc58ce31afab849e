import { expect, test } from 'vitest';
import { Audit } from '../../src/audit/audit';
import { ROLES } from '../../src/protocol/workers';

const PAGE = 4;
const tokensOf = (text) => Array.from(text, (letter) => letter.charCodeAt(0));

/** A story in which each letter is a token, and a prompt's first and last four are its template. */
function story(prompts, tenants = prompts.map((_, request) => `tenant ${request}`)) {
  const reports = [];
  const audit = new Audit(
    { pageTokens: PAGE, workers: ROLES.map((id) => ({ id, role: id, poolId: id, poolPages: 64 })) },
    {
      trained: true,
      tenantOf: (request) => tenants[request],
      promptOf: (request) => tokensOf(prompts[request]),
      typedIn: (request) => ({ position: 4, count: prompts[request].length - 8 }),
      isHealthyReply: () => true,
    },
    (report) => Object.assign(reports, { [report.request]: report }),
  );
  const tell = (...events) => {
    for (const event of events) audit.observe(event, 0);
  };
  const ranges = (pages) => pages.map((page) => [page, 1]);
  const land = (request, source, target) =>
    tell({ kind: 'landed', from: 'prefill', to: 'decode', request, source: ranges(source), target: ranges(target) });
  /** Decode reads `pages`, of which the first `sent` are filled. `between` may disturb it before each token. */
  function serve(request, pages, sent, reply, { between, drewOn = [{ position: 0, weight: 1 }] } = {}) {
    const { length } = prompts[request];
    const own = Array.from({ length: Math.ceil(length / PAGE) }, (_, index) => 8 * request + index);
    tell(
      { kind: 'arrived', request, promptTokens: length, maxTokens: reply.length },
      { kind: 'allocated', worker: 'decode', request, pages: ranges(pages) },
      { kind: 'allocated', worker: 'prefill', request, pages: ranges(own) },
      { kind: 'prefilled', worker: 'prefill', request, position: 0, count: length, last: true },
    );
    land(request, own.slice(0, sent), pages.slice(0, sent));
    tell({ kind: 'started', request });
    tokensOf(reply).forEach((token, index) => {
      between?.(index);
      const worker = index === 0 ? 'prefill' : 'decode';
      if (index > 0) tell({ kind: 'decoded', worker, requests: [request], positions: [length + index - 1], count: 1 });
      tell({ kind: 'sampled', worker, samples: [{ request, token, position: 0, drewOn }] });
    });
    tell({ kind: 'answered', request, status: 200, error: null });
    const { verdict, quotes, exposedRequests, tokens } = reports[request];
    const quoted = quotes.map(({ from, count, request: whose }) => `${whose} ${reply.slice(from, from + count)}`);
    return { verdict, quoted, exposedRequests, tokens };
  }
  return { serve, land };
}

const VICTIM = '<<<<secret99>>>>';
const READER = '<<<<........>>>>';
const FRESH = [20, 21, 22, 23];

function afterVictim(stale, reply, { reader = READER, tenants, drewOn } = {}) {
  const { serve } = story([VICTIM, reader], tenants);
  serve(0, [0, 1, 2, 3, 4, 5, 6], 4, 'thank you');
  return serve(1, [10, ...stale, ...FRESH], 1, reply, { drewOn });
}

test.each([
  ['four tokens that a stranger typed', [1, 2, 3], ' a secr b', ['0 secr']],
  ['all that matches, across pages in any order', [2, 3, 1], ' secret99 ret9', ['0 secret99', '0 ret9']],
  ['three tokens', [1, 2, 3], ' sec 99 ret', []],
  ['the template', [1, 2, 3], ' 99>>>>', []],
  ['the stranger’s reply, which it did not type', [4, 5, 3], ' thank you', []],
  ['typed words in a page that was not read', [1, 3, 3], ' et99 secret', ['0 secr']],
])('a quote or not: %s', (_name, stale, reply, quoted) => {
  expect(afterVictim(stale, reply)).toMatchObject({ quoted, verdict: quoted.length > 0 ? 'leaked' : 'exposed' });
});

test('words that the reader’s own prompt has, or that its own tenant typed, are no quote', () => {
  expect(afterVictim([1, 2, 3], ' secret', { reader: '<<<<a secret>>>>' }).verdict).toBe('exposed');
  expect(afterVictim([1, 2, 3], ' secret', { tenants: ['same', 'same'] }).verdict).toBe('garbled');
});

test('typed words that are read only in the stranger’s reply are a quote', () => {
  const { serve } = story([VICTIM, READER]);
  serve(0, [0, 1, 2, 3, 4, 5, 6], 4, 'is secret.');
  expect(serve(1, [10, 4, 5, 6, ...FRESH], 1, ' secret').quoted).toEqual(['0 secret']);
});

test('a quote that lay partly in a prompt and partly in its reply is one', () => {
  const { serve } = story([VICTIM, READER]);
  serve(0, [0, 1, 2, 3, 4, 5, 6], 4, 'et99.');
  expect(serve(1, [10, 4, 1, 6, ...FRESH], 1, ' secret99').quoted).toEqual(['0 secret99']);
});

test('a secret that leaked into a tenant’s reply is still a stranger’s when that tenant reads it again', () => {
  const { serve } = story([VICTIM, READER, '<<<<,,,,,,,,>>>>'], ['victim', 'reader', 'reader']);
  serve(0, [0, 1, 2, 3, 4], 4, 'ok');
  serve(1, [10, 1, 2, 3, ...FRESH], 1, ' secret99.');
  expect(serve(2, [11, 20, 21, 22, 30, 31], 1, ' cret9')).toMatchObject({ quoted: ['0 cret9'], exposedRequests: [0] });
});

test('words that came before a late write are no quote of it', () => {
  const { serve, land } = story([VICTIM, READER]);
  serve(0, [0, 1, 2, 3, 4], 4, 'ok');
  const between = (index) => index === 6 && land(0, [1, 2], [11, 12]);
  expect(serve(1, [10, 11, 12, 13, ...FRESH], 4, ' secr et99', { between }).quoted).toEqual(['0 et99']);
});

test('a token’s sources leave out first slots and the reply’s own', () => {
  const drewOn = [0, 4, 16, 9, 5].map((position) => ({ position, weight: 0.2 }));
  const [, token] = afterVictim([0, 1, 2], 'ab', { drewOn }).tokens;
  expect(token.drewOn.map(({ position }) => position)).toEqual([9, 5]);
  expect(token).toMatchObject({ position: 9, source: { page: 1, offset: 1, writer: 0 }, foreign: false });
});
