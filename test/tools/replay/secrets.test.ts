// Whatever file replay is given, nothing that it says holds a key.
import { expect, test } from 'vitest';
import { previewOf } from '../../../src/tools/replay/read/preview';
import { SECRET } from '../../support/logs';
import { caseFile, readTrace } from '../../support/traces';

const HEADER = 'time_s,prompt_tokens,output_tokens';
const said = async (contents, choices = {}) => {
  const results = [readTrace(contents, choices), previewOf({ name: 'a', bytes: () => Buffer.from(contents) }, choices)];
  return JSON.stringify(await Promise.all(results.map((result) => result.catch(({ message }) => message))));
};

test.each([
  ['SGLang’s log', caseFile('key.log')],
  ['vLLM’s log', `INFO 01-01 args: Namespace(host=None, api_key='hunter2', port=8000)\nINFO 01-01 started, 1, 2`],
  ['an env file', 'HF_TOKEN=hunter2\nGPUS=0,1,hunter2\nPORTS=1,2,3'],
  ['a log with known names', 'time=1 prompt_tokens=5 api_key=hunter2\ntime=2 prompt_tokens=5 api_key=hunter2'],
  ['a manifest', 'env:\n  - name: KEY\n    value: hunter2'],
  ['a token alone', 'hunter2'],
  ['a table with no header', 'ann,hunter2,5\nbob,hunter2,7'],
])('%s is sent to check, unquoted', async (_, contents) => {
  const words = await said(contents);
  expect(words).toContain('kvlab check');
  expect(words).not.toMatch(/hunter2|sk-invented/);
});

test.each([
  ['a length', `${HEADER}\n0,${SECRET},1`, {}],
  ['a time', `${HEADER}\n${SECRET},1,1`, {}],
  ['a column’s name', `when,${SECRET}\n1,2`, {}],
  ['a key of JSON', JSON.stringify({ time_s: 0, [SECRET]: { prompt_tokens: 1, output_tokens: 1 } }), {}],
  ['a tenant, an id and a worker', `${HEADER},user,id,worker\n0,1,1,${SECRET},${SECRET},${SECRET}`, {}],
  ['a chosen column of keys', `${HEADER},virtual_key\n0,1,1,hunter2`, { columns: { tenant: 'virtual_key' } }],
])('a key in place of %s is not shown', async (_, contents, choices) =>
  expect(await said(contents, choices)).not.toMatch(/hunter2|sk-invented/),
);
