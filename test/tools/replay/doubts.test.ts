// Exports whose prompts may be longer than they look.
import { expect, test } from 'vitest';
import { SECRET } from '../../support/logs';
import { readTrace } from '../../support/traces';

const table = (columns, ...rows) =>
  [`time_s,input_tokens,output_tokens,${columns}`, ...rows.map((row) => `0,${row}`)].join('\n');
const page = (rows) =>
  JSON.stringify({ result: [{ time_s: 0, tokens_in: 9, tokens_out: 1 }], result_info: { page: 1, total_count: rows } });

test.each([
  ['a failed call', table('status', '9,1,200', '0,0,500'), {}, ''],
  ['a reply from the gateway’s cache', table('status,cached', '9,1,200,0', '0,0,200,1'), {}, ''],
  ['a served call of no length', table('status', '9,1,200', '0,0,200'), {}, 'not measured'],
  ['a reply to no prompt', table('note', '9,1,', '0,5,'), {}, 'not measured'],
  ['nothing but zeros', table('note', '0,0,'), {}, 'not measured'],
  ['a total that is too large', table('total_tokens', '9,1,3000'), {}, 'may mean cached tokens'],
  ['that, once the prompt is chosen', table('total_tokens', '9,1,3000'), { columns: { prompt: 'input_tokens' } }, ''],
  ['nothing to add', table('reused', '9,1,3000'), { cached: 'apart' }, 'No cached tokens were found'],
  ['one page of several', [page(3), page(3)], {}, 'a page of 3 rows, and 2 were given'],
  ['every page', [page(2), page(2)], {}, ''],
])('%s', async (_what, contents, choices, doubt) => {
  const { files } = await readTrace(contents, choices);
  expect(files.flatMap(({ doubts }) => doubts)).toEqual(doubt ? [expect.stringContaining(doubt)] : []);
});

test.each(['cache_tokens', 'cached', 'cached_input'])('%s is asked about, and then added', async (name) => {
  const text = table(name, '900,1,800');
  await expect(readTrace(text)).rejects.toThrow('may or may not include');
  expect((await readTrace(text, { cached: 'apart' })).requests[0].promptTokens).toBe(1700);
});

test('the model’s own count wins over a normalised one, and a key is never a tenant’s name', async () => {
  const row = { time_s: 0, tokens_prompt: 600, native_tokens_prompt: 900, tokens_completion: 1 };
  const { requests } = await readTrace(JSON.stringify({ ...row, call_type: 'completion', api_key: SECRET }));
  expect(requests).toMatchObject([{ promptTokens: 900, tenant: expect.stringMatching(/^key-[\da-f]{12}$/) }]);
});
