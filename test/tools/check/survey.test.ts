import { expect, test } from 'vitest';
import { groupNodes } from '../../../src/tools/check/groups';
import { assess } from '../../../src/tools/check/judge/assess';
import { argumentsLine, read, rejected, serverInfo, startUp, summaryLine, surveyOf } from '../../support/logs';

const log = (role, pool, seed) =>
  `${argumentsLine(role, seed ? `random_seed=${seed}, ` : '')}\n${summaryLine(pool, 4096)}\n`;
const info = (role, pool, random_seed) =>
  serverInfo({
    disaggregation_mode: role,
    max_total_num_tokens: pool,
    version: '0.5.23',
    disaggregation_transfer_backend: 'nixl',
    random_seed,
  });
const filesOf = async (...files) => (await surveyOf(...files)).nodes.map((node) => node.files.join(' '));

test('a log and its /server_info are one node, found by seed, then by name, then by what they say', async () => {
  expect(
    await filesOf(log('prefill', 8192, 1), log('prefill', 8192, 2), info('prefill', 8192, 2), info('prefill', 8192, 1)),
  ).toEqual(['file0 file3', 'file1 file2']);
  expect(
    await filesOf(
      ['a.log', log('decode', 8192)],
      ['b.log', log('decode', 8192)],
      ['b.info.json', info('decode', 8192)],
    ),
  ).toEqual(['a.log', 'b.log b.info.json']);
  expect(await filesOf(log('prefill', 8192), log('decode', 8192), info('decode', 8192))).toEqual([
    'file0',
    'file1 file2',
  ]);
});

test.each([
  ['another pool', [log('prefill', 9000)]],
  ['another seed', [log('prefill', 8192, 2)]],
  ['a second log', [log('prefill', 8192), log('prefill', 8192)]],
])('one node’s version never clears a node with %s', async (_, logs) => {
  const surveyed = await surveyOf(
    info('prefill', 8192, 1),
    info('decode', 8192),
    'sglang: x\n{"data":[{"max_model_len":4096}]}',
    ...logs,
  );
  expect([surveyed.nodes.length, assess(surveyed).result]).toEqual([3, 'unknown']);
});

test('a rotated log joins the node whose limit it names', async () => {
  const { nodes } = await surveyOf(startUp('prefill', 2048), startUp('decode', 8192), rejected(2042));
  expect(nodes.map((node) => node.rejected.length)).toEqual([1, 0]);
});

test('a manifest speaks for as many nodes as it has replicas, and the rest stay unknown', async () => {
  const manifest =
    'replicas: 3\nimage: lmsysorg/sglang:v0.5.22\ncommand: sglang serve --model-path /m --disaggregation-mode decode';
  const { nodes } = await surveyOf(log('decode', 8192), log('decode', 8192), manifest);
  expect(nodes.map(({ replicas, facts }) => [replicas, facts.version.value, facts.poolTokens?.value])).toEqual([
    [1, '0.5.22', 8192],
    [1, '0.5.22', 8192],
    [1, '0.5.22', undefined],
  ]);
  expect(groupNodes(nodes).map(({ title }) => title)).toEqual(['2 x decode', '1 x decode']);
});

test('of several lists of packages a node takes its namesake, or else the oldest', async () => {
  const nodes = await read(
    ['a.log', log('prefill', 8192)],
    ['c.log', log('decode', 8192)],
    ['a.txt', 'sglang==0.5.22'],
    ['b.txt', 'sglang   0.5.9'],
  );
  expect(nodes.map(({ version }) => version)).toEqual(['0.5.22', '0.5.9']);
});
