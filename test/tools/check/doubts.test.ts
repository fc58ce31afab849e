// Files that hold a risk in a place where no node's own reader looks.
import { expect, test } from 'vitest';
import { HOLD_VARIABLE as HOLD } from '../../../src/tools/check/facts';
import { assess } from '../../../src/tools/check/judge/assess';
import { scenarioOf } from '../../../src/tools/check/simulate';
import { conclude } from '../../../src/tools/replay/conclusion';
import { fleetOf } from '../../../src/tools/replay/fleet';
import { replay } from '../../../src/tools/replay/replay';
import {
  argumentsLine,
  found,
  overridden,
  read,
  rejected,
  SOUND,
  serverInfo,
  startUp,
  summaryLine,
  surveyOf,
} from '../../support/logs';
import { readTrace } from '../../support/traces';

const launch = (role, model = '/m', context = 4096) =>
  `python3 -m sglang.launch_server --model-path ${model} --context-length ${context} --disaggregation-mode ${role}`;
const service = (name, command) => `  ${name}:\n    image: lmsysorg/sglang:v0.5.23\n    command: ${command}\n`;
const COMPOSE = `services:\n${service('p', launch('prefill'))}${service('d', launch('decode'))}`;
const both = (more = '') => `${launch('prefill')} ${more} &\n${launch('decode')} ${more} &\n`;
const resultOf = async (files, more = {}) =>
  assess(overridden(await surveyOf(...files), { poolTokens: 8192, ...more })).result;

test.each([
  ['ok', 'kind: Service\nspec: {selector: {app: sglang, disaggregation-mode: prefill}}'],
  ['ok', `kind: ConfigMap\n# ${HOLD}=false, on lmsysorg/sglang\ndata: {name: sglang}`],
  ['unknown', 'kind: HelmRelease\nspec:\n  values:\n    image: {repository: lmsysorg/sglang, tag: v0.5.18}'],
  ['unknown', 'kind: Kustomization\nimages: [{name: lmsysorg/sglang, newTag: v0.5.18}]'],
  ['unknown', 'kind: InferenceService\nspec: {engine: {minReplicas: 2}}'],
  ['unknown', `kind: ExternalSecret\nspec: {data: [{secretKey: ${HOLD}}]}`],
  ['risk', `kind: Kustomization\nconfigMapGenerator:\n- literals: [${HOLD}=false]`],
  ['risk', `kind: ConfigMap\ndata:\n  engine.env: |\n    ${HOLD}=0`],
  ['risk', `kind: Deployment\ncontainers:\n- env:\n  - name: ${HOLD}\n    value: "false"`],
])('beside sound manifests, this object gives %s: %j', async (result, object) => {
  const document = `apiVersion: v1\n${object}\n`;
  expect([await resultOf([COMPOSE, document]), await resultOf([`${document}---\n${COMPOSE}`])]).toEqual([
    result,
    result,
  ]);
});

test.each([
  ['ok', `unset ${HOLD}\n${both()}`],
  ['risk', `#SBATCH --export=ALL,${HOLD}=false\n${both()}`],
  ['risk', `start() {\n${both()}}\nexport ${HOLD}=false\nstart`],
  ['risk', `uv pip install "sglang[all]==0.5.18"\n${both()}`],
  ['unknown', `if [ "$A" ]; then B=mooncake; fi\n${both('--disaggregation-transfer-backend $' + '{B:-mori}')}`],
  ['ok', 'vllm serve m --max-model-len 4096'],
  ['unknown', 'vllm serve m --max-model-len 4096 --kv-transfer-config.kv_connector NixlConnector'],
  ['unknown', 'vllm serve m --max-model-len 4096 $MORE'],
  ['unknown', 'vllm serve m --max-model-len 4096 --config more.yaml'],
])('this script gives %s: %#', async (result, script) => {
  expect(await resultOf([`#!/bin/bash\n${script}\n`], { version: '0.5.21', deferredRelease: true })).toBe(result);
});

test('two models, each with both roles, may have two contexts', async () => {
  const other = (role) => service(role, launch(role, '/other', 2048));
  const results = [resultOf([COMPOSE + other('prefill') + other('decode')]), resultOf([COMPOSE + other('prefill')])];
  expect(await Promise.all(results)).toEqual(['ok', 'unknown']);
});

test('only the process that logged a rejection, or the user, can say that it was fixed by then', async () => {
  const seeded = (seed) => `${argumentsLine('prefill', `random_seed=${seed}, `)}\n${summaryLine(8192, 4096)}\n`;
  const log = `${seeded(1)}${rejected(4090)}\n`;
  const info = (seed) => serverInfo({ disaggregation_mode: 'prefill', version: '0.5.23', random_seed: seed });
  const asks = (surveyed) => found(surveyed, 'unknown').includes('rejected-requests');
  expect([
    asks(await surveyOf(log, COMPOSE)),
    asks(await surveyOf(log, 'sglang==0.5.23')),
    asks(await surveyOf(log + seeded(2), info(2))),
    asks(await surveyOf(log, info(1))),
    asks(overridden(await surveyOf(log, COMPOSE), SOUND)),
  ]).toEqual([true, true, true, false, false]);
});

test('a node that has lost its beginning is not taken for the one before it', async () => {
  const tail = `[2026-01-01 09:02:00 DP0 TP0] Load weight begin.\n${summaryLine(2048, 4096)}\n`;
  expect((await read(startUp('decode', 8192) + tail)).map(({ poolTokens }) => poolTokens)).toEqual([8192, 2048]);
  const task = (number, text) => text.replace(/^(?=.)/gm, `${number}: `);
  expect(await read(task(0, startUp('decode', 8192)) + task(1, 'Prefill batch, #new-seq: 1\n'))).toHaveLength(2);
});

test('a collector may call the line anything', async () => {
  const lines = startUp('prefill', 2048).trim().split('\n');
  expect(await read(lines.map((text) => JSON.stringify({ result: { text } })).join('\n'))).toMatchObject([
    { role: 'prefill', poolTokens: 2048 },
  ]);
});

test.each([
  ['harm', rejected(2042)],
  ['cannot-tell', argumentsLine('prefill')],
])('a saved fleet gives %s where a buggy worker’s log has no pool', async (result, log) => {
  const surveyed = await surveyOf(`${log}\n`, startUp('prefill', 8192), startUp('decode', 8192));
  const fleet = fleetOf(scenarioOf(overridden(surveyed, { role: 'prefill', version: '0.5.18' })));
  const trace = await readTrace('time_s,worker,prompt_tokens,output_tokens\n0,0,3000,8');
  expect(conclude(await replay(trace, fleet)).result).toBe(result);
});
