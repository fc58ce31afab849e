import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { checkJson } from '../../../src/tools/check/json';
import { assess } from '../../../src/tools/check/judge/assess';
import { overridden, surveyOf } from '../../support/logs';

async function check(folder, names, settings = {}) {
  const files = names.map((name) => [name, readFileSync(`test/cases/${folder}/${name}`)]);
  return checkJson(assess(overridden(await surveyOf(...files), settings)));
}

const node = (role, poolTokens, contextTokens, more) => ({ role, poolTokens, contextTokens, ...more });
const HELD = { deferredRelease: true };
const off = { defences: { deferredRelease: false } };

test.each([
  ['phantom-node-unified.log', 'ok', [node('unified', 150_000, 32_768)]],
  ['cut-prefill.log decode.log', 'risk', [node('prefill', 85_120, null), {}], { version: '0.5.21' }],
  ['prefill-hold-off.txt decode-hold-off.txt', 'risk', [off, off]],
  ['swa-caps-prefill-gptoss.log decode-info.json', 'unknown', [{ role: 'prefill' }, {}], { version: '0.5.22' }],
  ['prefill-info.json decode-dcp-info.json', 'ok', [{}, node('decode', 32_768, 131_072)], HELD],
  ['vllm-hybrid-concurrency-under-1.log', 'risk', [node(null, 202_272, 200_000)]],
  ['vllm-one-line.log', 'unknown', [node(null, 140_000, 131_072)]],
  ['vllm-one-line.log', 'ok', [node('unified', 140_000, 131_072)], { role: 'unified' }],
  ['vllm-old-blocks.log', 'risk', [node(null, 23_648, 29_000)]],
  ['vllm-colour-escape-lost.log', 'unknown', [node(null, 240_000, 32_768)]],
  ['dynamo-sglang-prefix.log', 'risk', [node('prefill', 96_000, 131_072)]],
  ['dynamo-launch.sh', 'unknown', [{ role: 'prefill' }, { role: 'decode' }]],
  ['comment-in-args-lws.yaml', 'unknown', [node('prefill', null, 32_768)]],
  ['sglang-config.yaml', 'risk', [node('prefill', 60_000, 131_072)]],
  ['version-in-image-tag.yaml', 'risk', [{ role: 'prefill', version: '0.5.8' }]],
  ['version-in-ngc-banner.log', 'risk', [{ role: 'prefill', version: '0.5.10' }]],
  ['check-env-a.txt companion-prefill.log', 'risk', [{ role: 'prefill', version: '0.5.10.post2.dev12' }]],
  ['metrics-sglang.txt', 'risk', [node('prefill', 90_000, 131_072)], { contextTokens: 131_072 }],
  ['metrics-vllm.txt', 'risk', [node(null, 32_000, 32_768)], { contextTokens: 32_768 }],
  ['lanes.log', 'risk', [node('prefill', 85_120, 131_072)]],
])('%s is %s', async (names, result, nodes, settings = {}) => {
  expect(await check('check', names.split(' '), settings)).toMatchObject({ result, nodes });
});

test('a sliding-window pool is named as the possible limit', async () => {
  const { findings } = await check('check', ['swa-caps-prefill-gptoss.log']);
  expect(findings).toContainEqual(
    expect.objectContaining({ id: 'capacity', level: 'unknown', message: expect.stringContaining('24,000') }),
  );
});

test('a router is not a worker, and alone it sends the user to the workers', async () => {
  const alone = await check('check', ['router-info.json']);
  expect(alone).toMatchObject({
    result: 'unknown',
    findings: [{ id: 'router', message: expect.stringContaining('Ask each worker') }],
  });
  const beside = await check('check', ['router-info.json', 'prefill-info.json', 'decode-info.json'], HELD);
  expect(beside).toMatchObject({ result: 'ok', nodes: [{ role: 'prefill' }, { role: 'decode' }] });
});

test('all that real SGLang 0.5.18 wrote is one prefill and one decode, with the requests that may have leaked', async () => {
  const { nodes, findings, actions } = await check('sglang-0.5.18', readdirSync('test/cases/sglang-0.5.18').sort());
  expect(nodes).toMatchObject([node('decode', 2048, 1024), node('prefill', 512, 1024, { version: '0.5.18' })]);
  expect(nodes[1].rejectedRequests).toHaveLength(26);
  expect(nodes[1].rejectedRequests[0]).toMatchObject({
    time: '2026-12-25 12:17:20',
    id: '7d068aa2b8c44cc9b2987223dbee034f',
    line: 84,
  });
  expect(nodes[1].evidence).toContainEqual({ setting: 'version', file: 'prefill.server_info.json', line: 1 });
  // Both ranges were observed on that server.
  const ranges = findings.flatMap(({ id, promptTokens }) =>
    promptTokens ? [[id, promptTokens.from, promptTokens.to]] : [],
  );
  expect(ranges).toEqual([
    ['length-leak', 506, 1017],
    ['hang', 495, 505],
  ]);
  expect(actions.slice(0, 2).map(({ flag }) => flag)).toEqual(['--context-length 512', "pip install 'sglang>=0.5.22'"]);
});

test('what a fixed engine rejected is listed once, and is no finding', async () => {
  const { nodes, findings } = await check('sglang-0.5.21', ['prefill.log', 'prefill.server_info.json']);
  expect(nodes.map(({ rejectedRequests }) => rejectedRequests.length)).toEqual([12]);
  expect(findings.map(({ id }) => id)).not.toContain('rejected-requests');
});
