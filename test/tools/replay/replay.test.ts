import { csvParse } from 'd3';
import { describe, expect, test } from 'vitest';
import { seededRandom } from '../../../src/base/random';
import { symbolicBackend } from '../../../src/kv/host/store';
import { runScenario } from '../../../src/run/scenario';
import { planScenario } from '../../../src/scenario/plan';
import { caveats, exposuresCsv, headline } from '../../../src/tools/replay/exposures';
import { replay } from '../../../src/tools/replay/replay';
import { readTraffic } from '../../../src/tools/replay/traffic';

const read = (text, options) => readTraffic(new TextEncoder().encode(text), options);
const SIZES = { contextTokens: 192, pageTokens: 8, prefillPoolTokens: 128, decodePoolTokens: 192 };

describe('replaying', () => {
  const TRACE =
    'time_s,id,tenant,prompt_tokens,output_tokens\n0,a,=clinic,60,8\n1,b,"pay, ments",60,8\n2,c,law,140,8\n3,d,law,20,8\n4,e,law,300,8';

  test('it names who was exposed and whose requests they read, and the CSV keeps names as text', async () => {
    const result = await replay(read(TRACE), SIZES);
    expect(result.lanes).toMatchObject([
      { verdicts: { exposed: 1, rejected: 1, correct: 3 }, exposures: [{ request: 2, read: [0, 1] }] },
      { verdicts: { exposed: 0, rejected: 2, correct: 3 }, exposures: [] },
    ]);
    expect(csvParse(exposuresCsv(result)).map((row) => [row.response_id, row.read_tenant, row.read_line])).toEqual([
      ['c', "'=clinic", '2'],
      ['c', 'pay, ments', '3'],
    ]);
    expect(caveats(result).join()).not.toContain('invented');
  });

  test('tenants that were invented are said to be, and one tenant alone exposes nobody', async () => {
    const anonymous = TRACE.replace('tenant', 'other');
    expect(caveats(await replay(read(anonymous), SIZES)).join()).toContain('invented');
    const alone = await replay(read(anonymous, { tenants: 1 }), SIZES);
    expect(alone.lanes[0].verdicts).toMatchObject({ exposed: 0, garbled: 1 });
    expect(headline(alone)).toContain('pages were never sent');
  });

  test.each([1, 8])(
    'its shortcuts change no status under overload, against the plain engine, in pages of %i',
    async (pageTokens) => {
      const sizes = { ...SIZES, pageTokens };
      const random = seededRandom(1, 0);
      const rows = Array.from({ length: 300 }, (_, index) => [index * 5, `t${index}`, 1 + random(200), 1 + random(60)]);
      const { lanes } = await replay(read(['time_ms,tenant,prompt_tokens,output_tokens', ...rows].join('\n')), sizes);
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
