// Each rule at the edge where its answer changes.
import { expect, test } from 'vitest';
import { checkScenario } from '../../../src/scenario/plan';
import { HOLD_VARIABLE as HOLD } from '../../../src/tools/check/facts';
import { actionsOf } from '../../../src/tools/check/groups';
import { assess } from '../../../src/tools/check/judge/assess';
import { readScenario } from '../../../src/tools/check/read/scenario';
import { survey } from '../../../src/tools/check/survey';
import { argumentsLine, found, overridden, SOUND, startUp, summaryLine, surveyOf } from '../../support/logs';
import { builtIn } from '../../support/scenarios';

const PAIR = [startUp('prefill', 8192), startUp('decode', 8192)];
const resultOf = async (files, settings = SOUND) => assess(overridden(await surveyOf(...files), settings)).result;

test('a pool one token smaller than the context is a risk', async () => {
  expect([await resultOf([startUp('null', 4095)]), await resultOf([startUp('null', 4096)])]).toEqual(['risk', 'ok']);
});

test('a feature that is not assessed is a doubt on a node that is not disaggregated too', async () => {
  const log = `${argumentsLine('null', 'enable_lora=True, ')}\n${summaryLine(8192, 4096)}\n`;
  expect(found(await surveyOf(log), 'unknown')).toEqual(['not-assessed']);
});

const [HICACHE, LMCACHE] = ['enable_hierarchical_cache=True, ', 'enable_lmcache=True, '];
const STORAGE = `${HICACHE}hicache_storage_backend='mooncake', `;

test.each([
  [STORAGE, '0.5.19', 'risk', ['host-salt']],
  [STORAGE, '0.5.20', 'ok', []],
  [STORAGE, '0.5.20rc1', 'unknown', ['host-salt']],
  [STORAGE, undefined, 'unknown', ['version']],
  [`${HICACHE}hicache_storage_backend=None, `, '0.5.19', 'unknown', ['host-salt']],
  [HICACHE, '0.5.10', 'unknown', ['host-salt', 'host-load']],
  [LMCACHE, '0.5.20', 'risk', ['host-salt']],
  [LMCACHE, '0.5.21', 'ok', []],
])('a host tier is judged by release: %s%s', async (flags, version, result, ids) => {
  const log = `${argumentsLine('null', flags)}\n${summaryLine(8192, 4096)}\n`;
  const assessment = assess(overridden(await surveyOf(log), version ? { version } : {}));
  const { findings } = assessment;
  expect([assessment.result, findings.filter(({ level }) => level !== 'note').map(({ id }) => id)]).toEqual([
    result,
    ids,
  ]);
  expect(findings.flatMap(({ scenarios }) => scenarios).includes('host-salt')).toBe(version !== undefined);
});

const TREE = 'Tree cache initialized: source=default';

test.each([
  ['Allocating 15.58 GB host memory for hierarchical KV cache.', 'unknown', 'host-salt'],
  ['Allocating full hierarchical KV host pool: 211200 tokens, 15.58 GB host memory.', 'unknown', 'host-salt'],
  [`${TREE} impl=UnifiedRadixCache hybrid_swa=False hybrid_ssm=False hicache_attached=True`, 'unknown', 'host-salt'],
  [`${TREE} impl=RadixCache hybrid_swa=False hybrid_ssm=False hierarchical=True`, 'unknown', 'host-salt'],
  ["Creating storage backend 'mooncake' (a.b)", 'risk', 'host-salt'],
  ['Attached HiCache storage backend successfully.', 'risk', 'host-salt'],
  ['Mooncake store setup successfully.', 'risk', 'host-salt'],
  ['LMCache INFO: Loading LMCache config file', 'risk', 'host-salt'],
  [`${TREE} impl=LMCRadixCache hybrid_swa=False`, 'risk', 'host-salt'],
  [`${TREE} impl=FlexKVRadixCache hybrid_swa=False`, 'unknown', 'not-assessed'],
  ["Tree cache initialized: source=registered('ours') impl=Ours hybrid_swa=False", 'unknown', 'not-assessed'],
  [`${TREE} impl=RadixCache hybrid_swa=False hybrid_ssm=False hicache_attached=False`, 'ok', undefined],
])('a log that has lost its flags still shows its cache: %s', async (line, result, id) => {
  const log = `${summaryLine(8192, 4096)}\n[2026-03-25 09:32:19] ${line}\n`;
  const assessment = assess(overridden(await surveyOf(log), { version: '0.5.19', role: 'unified' }));
  expect([assessment.result, assessment.findings.find(({ level }) => level !== 'note')?.id]).toEqual([result, id]);
});

test('LMCache’s own lines show that vLLM has a connector', async () => {
  const log = 'INFO GPU KV cache size: 8,192 tokens\n[2026-01-29 04:52:51,044] LMCache INFO: Reqid: 1\n';
  expect((await surveyOf(log)).nodes.map(({ facts }) => facts.connector?.value)).toEqual([true]);
});

test('a cache backend of any name is not assessed', async () => {
  const log = `${argumentsLine('null', "radix_cache_backend='ours', ")}\n${summaryLine(8192, 4096)}\n`;
  expect(found(await surveyOf(log), 'unknown')).toEqual(['not-assessed']);
});

test.each(['prefill', 'null'])('an old %s node with a host tier is asked for one upgrade', async (mode) => {
  const log = `${argumentsLine(mode, STORAGE)}\n${summaryLine(8192, 4096)}\n`;
  const actions = actionsOf(assess(overridden(await surveyOf(log), { version: '0.5.10' })));
  expect(actions.filter(({ kind }) => kind === 'upgrade')).toHaveLength(1);
});

test('a scenario with a bug gets no all-clear for its sizes', () => {
  const scenario = builtIn('early-send');
  const resultWith = (lane) =>
    assess(
      survey([
        readScenario(
          'a.json',
          checkScenario({ ...scenario, deployment: { ...scenario.deployment, contextTokens: 40 }, lanes: [lane] }),
        ),
      ]),
    ).result;
  expect(scenario.lanes.map(resultWith)).toEqual(['unknown', 'ok']);
});

test.each([
  [{ holdsDrained: 95, holdsNotDrained: 5 }, 'ok'],
  [{ holdsDrained: 94, holdsNotDrained: 6 }, 'risk'],
  [{ holdSeconds: 30 }, 'ok'],
  [{ holdSeconds: 29 }, 'risk'],
])('holds of %j are %s', async (settings, result) => {
  expect(await resultOf(PAIR, { ...SOUND, ...settings })).toBe(result);
});

test('the hold must outlast the slowest prefill node’s call', async () => {
  expect(await resultOf([...PAIR, `MC_TRANSFER_TIMEOUT=90\n${startUp('prefill', 8192)}`])).toBe('risk');
});

test('--decode-pool stands in for a decode node, and must hold the context', async () => {
  const prefill = overridden(await surveyOf(PAIR[0]), SOUND);
  const results = [4095, 4096].map((decodePoolTokens) => assess({ ...prefill, decodePoolTokens }).result);
  expect(results).toEqual(['risk', 'ok']);
});

test('a context that /v1/models offers and the nodes lack is a conflict', async () => {
  const models = (tokens) => `{"data":[{"id":"m","max_model_len":${tokens}}]}`;
  expect([await resultOf([...PAIR, models(4096)]), await resultOf([...PAIR, models(4097)])]).toEqual(['ok', 'unknown']);
});

test.each(['late-write', 'key-collision', 'lease-expires'])('sizes alone do not clear the scenario %s', (name) => {
  const scenario = builtIn(name);
  Object.assign(scenario.deployment, { prefillPoolTokens: 256, decodePoolTokens: 256 });
  expect(new Set(found(survey([readScenario(name, checkScenario(scenario))]), 'unknown'))).toEqual(
    new Set(['scenario']),
  );
});

test('a request is spread over all of a node’s pools', async () => {
  const log = (pools) => `${argumentsLine('null', `dcp_size=${pools}, `)}\n${summaryLine(2048, 4096)}\n`;
  expect([await resultOf([log(1)]), await resultOf([log(2)])]).toEqual(['risk', 'ok']);
});

test('a manifest that bounds the pool is not about a node with a larger one', async () => {
  const manifest = `image: lmsysorg/sglang:v0.5.23\ncommand: sglang serve --model-path /m --disaggregation-mode prefill --max-total-tokens 5000\nenv: {${HOLD}: "1"}\n`;
  expect((await surveyOf(PAIR[0], manifest)).nodes).toHaveLength(2);
});

test('a vLLM with a role hands pages over, whether or not its connector was seen', async () => {
  const surveyed = overridden(await surveyOf('vllm serve m --max-model-len 4096'), {
    poolTokens: 8192,
    role: 'prefill',
  });
  expect(found(surveyed, 'unknown')).toEqual(['vllm-handoff']);
});

test.each([
  ['0.5.19', true],
  ['0.5.20', false],
])('prefill on %s runs a placeholder, whatever its pool: %s', async (version, isRisk) => {
  expect(found(overridden(await surveyOf(...PAIR), { version }), 'risk').includes('placeholder-bug')).toBe(isRisk);
});

test('a manifest shows no pool, so it passes only with one', async () => {
  const command = 'sglang serve --model-path /m --context-length 4096';
  expect([await resultOf([command], {}), await resultOf([command], { poolTokens: 4096 })]).toEqual(['unknown', 'ok']);
});
