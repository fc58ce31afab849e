import { csvParse } from 'd3';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../../src/base/random';
import { symbolicBackend } from '../../../src/kv/host/store';
import { runScenario } from '../../../src/run/scenario';
import { planScenario } from '../../../src/scenario/plan';
import { conclude } from '../../../src/tools/replay/conclusion';
import { csvLines } from '../../../src/tools/replay/csv';
import { fleetOf, pairOf, sizesAtRisk } from '../../../src/tools/replay/fleet';
import { replay } from '../../../src/tools/replay/replay';
import { caseFile, mixedFleet, readTrace } from '../../support/traces';

const onPair = async (contents, sizes, choices) => replay(await readTrace(contents, choices), pairOf(sizes));
const csvOf = (...given) => csvParse([...csvLines(...given)].join(''));
const caveats = (result) => conclude(result).caveats;
const SIZES = { contextTokens: 192, pageTokens: 8, prefillPoolTokens: 128, decodePoolTokens: 192 };

describe('replaying', () => {
  const TRACE =
    'time_s,id,tenant,prompt_tokens,output_tokens\n0,a,=clinic,60,8\n1,b,"pay, ments",60,8\n2,c,law,140,8\n3,d,law,20,8\n4,e,law,300,8';

  test('it names who was exposed and whose requests they read, and the CSV keeps names as text', async () => {
    const result = await onPair(TRACE, SIZES);
    expect(result.lanes).toMatchObject([
      { verdicts: { exposed: 1, rejected: 1, correct: 3 }, exposures: [{ request: 2, read: [0, 1] }] },
      { verdicts: { exposed: 0, rejected: 2, correct: 3 }, exposures: [] },
    ]);
    expect(csvOf(result).map((row) => [row.response_id, row.read_tenant, row.read_line])).toEqual([
      ['c', "'=clinic", '2'],
      ['c', 'pay, ments', '3'],
    ]);
    expect(caveats(result).join()).not.toContain('invented');
  });

  test('tenants that were invented are said to be, and one tenant alone exposes nobody', async () => {
    const anonymous = TRACE.replace('tenant', 'other');
    expect(caveats(await onPair(anonymous, SIZES)).join()).toContain('invented');
    const alone = await onPair(anonymous, SIZES, { tenants: 1 });
    expect(alone.lanes[0].verdicts).toMatchObject({ exposed: 0, garbled: 1 });
    expect(conclude(alone).headline).toContain('pages were never sent');
  });

  test('the CSV has garbled responses only when asked for, and always the same columns', async () => {
    const header = 'time_s,tenant,prompt_tokens,output_tokens';
    const [first, second] = ['0,law,140,8\n1,clinic,60,8', '2,law,140,8'];
    const one = await onPair([header, first, second].join('\n'), SIZES);
    expect([...csvOf(one)]).toMatchObject([
      { response_verdict: 'exposed', response_file: 'a', response_line: '4', read_line: '3' },
    ]);
    const two = await onPair([`${header}\n${first}`, `${header}\n${second}`], SIZES);
    expect(csvOf(two, true).columns).toEqual(csvOf(one).columns);
    expect([...csvOf(two, true)]).toMatchObject([
      { response_verdict: 'exposed', response_file: 'b', response_line: '2', read_file: 'a', read_line: '3' },
      { response_verdict: 'garbled', response_file: 'a', response_line: '2', read_file: '', read_line: '' },
    ]);
  });

  test('a row left out is no all-clear, and a damaged name is pointed out', async () => {
    const text = 'time_s,tenant,prompt_tokens,output_tokens\n0,caf\uFFFD,60,8\n1,law,,8';
    const { result, caveats } = conclude(await onPair(text, SIZES));
    expect([result, caveats.join()]).toEqual(['cannot-tell', expect.stringContaining('two tenants may have merged')]);
  });

  test.each([1, 8])(
    'its shortcuts change no status under overload, against the plain engine, in pages of %i',
    async (pageTokens) => {
      const sizes = { ...SIZES, pageTokens };
      const random = seededRandom(1, 0);
      const rows = Array.from({ length: 300 }, (_, index) => [index * 5, `t${index}`, 1 + random(200), 1 + random(60)]);
      const { lanes } = await onPair(['time_ms,tenant,prompt_tokens,output_tokens', ...rows].join('\n'), sizes);
      const requests = rows.map(([at, tenant, padToTokens, maxTokens]) => ({
        id: tenant,
        at,
        tenant,
        padToTokens,
        maxTokens,
        prompt: '',
      }));
      const engines = [
        { name: 'buggy', rejection: 'placeholder' },
        { name: 'fixed', rejection: 'at-admission' },
      ];
      const plain = await runScenario(
        planScenario({ version: 1, deployment: sizes, requests, lanes: engines }),
        symbolicBackend,
      );
      for (const [index, { verdicts }] of lanes.entries()) {
        const counted = Object.keys(verdicts).map(
          (verdict) => plain.lanes[index].requests.filter((request) => request.verdict === verdict).length,
        );
        expect(Object.values(verdicts)).toEqual(counted);
      }
      expect(lanes[0].verdicts.exposed).toBeGreaterThan(20);
    },
  );
});

describe('the cases', () => {
  const sizes = { contextTokens: 4096, prefillPoolTokens: 2048, decodePoolTokens: 4096, pageTokens: 64 };
  const prompts = [900, 1500, 700, 1800, 1200, 1600, 1100, 1400, 3000];

  test.each([
    ['cached-tokens-apart.csv', {}, 40_000, 3],
    ['sglang-metrics-export.jsonl', {}, 40_000, null],
    ['bailian-seconds.jsonl', {}, 488_912, null],
    ['litellm-spend.json', {}, 40_000, 3],
    ['cloudflare-gateway.json', {}, 40_000, 3],
    ['otel-genai.json', {}, 40_000, null],
    ['no-times.csv', { rate: 2 }, 4_000, null],
  ])('of the nine requests in %s, only the last is over the limit', async (name, choices, atMs, tenants) => {
    const { traffic, lanes } = await onPair(caseFile(name), sizes, choices);
    expect(traffic.requests.map(({ promptTokens }) => promptTokens)).toEqual(prompts);
    expect([traffic.requests[8].at, traffic.tenantsInvented ? null : traffic.tenants]).toEqual([atMs, tenants]);
    expect(lanes).toMatchObject([
      { verdicts: { correct: 8 }, exposures: [{ request: 8 }] },
      { verdicts: { correct: 8, rejected: 1 } },
    ]);
  });

  test.each([
    ['no-times.csv', /--rate/],
    ['stray-quote.csv', /Line 3: a quote is not closed/],
    ['grouped-times.csv', /Line 5: .*--decimal point/],
  ])('%s is refused', (name, message) => expect(readTrace(caseFile(name))).rejects.toThrow(message));

  test('grouped-times.csv runs from 100 to 9,000 ms once the mark is chosen', async () =>
    expect((await readTrace(caseFile('grouped-times.csv'), { decimal: 'point' })).requests.at(-1).at).toBe(8_900));
});

describe('on a fleet', () => {
  /** Three short requests, and then one over the small worker's limit. */
  const traceTo = (worker) =>
    `time_s,tenant,prompt_tokens,output_tokens,worker\n0,a,900,8,\n1,b,900,8,\n2,c,900,8,\n3,d,3000,8,${worker}`;
  const onFleet = async (worker, scenario = mixedFleet(), changes = {}) =>
    replay(await readTrace(traceTo(worker)), fleetOf(scenario, changes));
  const resultOf = async (...given) => conclude(await onFleet(...given)).result;

  test.each([
    ['small', 'harm'],
    ['1', 'harm'],
    ['large', 'clear'],
    ['patched', 'clear'],
    // Taking turns gives it to the patched worker.
    ['', 'cannot-tell'],
    ['decode-0', 'cannot-tell'],
  ])('a long prompt sent to "%s" is %s', async (worker, result) => expect(await resultOf(worker)).toBe(result));

  test('the fixed lane mends every worker', async () =>
    expect((await onFleet('small')).lanes.map(({ verdicts }) => [verdicts.exposed, verdicts.rejected])).toEqual([
      [1, 0],
      [0, 1],
    ]));

  test.each(['pod-7', '3'])('the unknown worker %s is refused', (worker) =>
    expect(onFleet(worker)).rejects.toThrow(`does not have: "${worker}". The fleet has "patched", "small", "large"`),
  );

  test('a name that two workers share is no all-clear', async () => {
    const twins = mixedFleet();
    twins.lanes[0].deployment.prefillWorkers[2].name = 'small';
    expect(await resultOf('small', twins)).toBe('cannot-tell');
  });

  test('real sizes replace shrunk ones, and given sizes replace both', async () => {
    const scaledFrom = { contextTokens: 8192, prefillPoolTokens: [2048, 4096, 8192], decodePoolTokens: [8192] };
    const shrunk = { ...mixedFleet(), scaledFrom };
    expect(sizesAtRisk(fleetOf(shrunk))).toMatchObject({ contextTokens: 8192, prefillPoolTokens: 4096 });
    expect(await resultOf('', shrunk)).toBe('clear');
    expect(await resultOf('large', shrunk, { prefillPoolTokens: 2048 })).toBe('harm');
    scaledFrom.prefillPoolTokens.pop();
    expect(() => fleetOf(shrunk)).toThrow('2 sizes for 3 workers');
  });

  test('a length that hangs is counted, and hides nothing behind it', async () => {
    const trace = await readTrace(traceTo('small').replace('2,c,900,8,', '2,c,2000,8,small'));
    const result = await replay(trace, fleetOf(mixedFleet()));
    expect(result.lanes[0].verdicts.exposed).toBe(1);
    expect(caveats(result).join()).toContain('1 prompt (line 4) just under a limit could hang');
  });
});
