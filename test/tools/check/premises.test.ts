// A pass has to be earned: by facts that were read or supplied, or by doubts that were accepted.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { HOLD_VARIABLE as HOLD } from '../../../src/tools/check/facts';
import { checkJson } from '../../../src/tools/check/json';
import { assess } from '../../../src/tools/check/judge/assess';
import {
  argumentsLine,
  found,
  overridden,
  read,
  SOUND,
  serverInfo,
  startUp,
  summaryLine,
  surveyOf,
} from '../../support/logs';
import { SEED } from '../../support/scenarios';

const POOL = { poolTokens: 8192 };
const flagsOf = (role) => ['--model-path', '/m', '--context-length', '4096', '--disaggregation-mode', role];
const workload = (container) =>
  `apiVersion: apps/v1\nkind: Deployment\nspec:\n  containers:\n  - ${JSON.stringify(container)}\n---\n`;
const engine = (role, more = {}, flags = []) => ({
  image: 'lmsysorg/sglang:v0.5.23',
  command: ['python3', '-m', 'sglang.launch_server', ...flagsOf(role), ...flags],
  ...more,
});
const pair = (more, flags) => workload(engine('prefill', more, flags)) + workload(engine('decode', more, flags));
const judge = async (files, settings = POOL, accept = []) =>
  assess(overridden(await surveyOf(...files), settings), accept);
const doubtsOf = async (...given) => {
  const { findings } = await judge(...given);
  return [...new Set(findings.flatMap(({ id, level }) => (level === 'note' ? [] : `${level} ${id}`)))].join();
};

test('a pass lists what it rests on, and where each fact came from', async () => {
  const { result, nodes } = checkJson(await judge([pair()]));
  expect([result, Object.fromEntries(nodes[0].premises.map(({ setting, from }) => [setting, from]))]).toEqual([
    'ok',
    {
      allFlags: 'read',
      role: 'read',
      poolTokens: 'supplied',
      contextTokens: 'read',
      version: 'read',
      transferBackend: 'read',
      deferredRelease: 'read',
      allVariables: 'read',
    },
  ]);
});

const script = (more, before = '') => ({
  command: ['sh', '-c', `${before}sglang serve ${flagsOf('decode').join(' ')} ${more}`],
});
const beside = (decode) => workload(engine('prefill')) + workload(engine('decode', decode));
const hidden = (name) => ({ env: [{ name, valueFrom: { secretKeyRef: { key: 'k' } } }] });

test.each([
  ['', beside(script('--port "$PORT"'))],
  ['', pair({}, ['--port', '$(PORT)'])],
  ['', beside(script('', 'source /venv/bin/activate; '))],
  ['unknown partly-read,unknown late-write', beside(script('--port $PORT'))],
  ['unknown partly-read,unknown late-write', pair({}, ['$(MORE)'])],
  ['unknown partly-read,unknown late-write,unknown unread-variables', pair({}, ['--port', '{{ .Values.port }}'])],
  ['unknown partly-read,unknown late-write,unknown unread-variables', beside(script('--port <your-port>'))],
  ['unknown partly-read', pair({}, ['--max-total-tokens', '$(CAP)'])],
  ['', beside(script('', 'set -e; ulimit -l unlimited; pip install nixl; exec '))],
  ...['source /etc/engine.sh; ', 'eval "$(/opt/env)"; ', 'read -r A < f; '].map((before) => [
    'unknown unread-variables,unknown version',
    beside(script('', before)),
  ]),
  ['unknown unread-variables', beside(script('', 'export $(cat /config/.env); '))],
  ['unknown unread-variables', pair({ env: [{ name: 'BASH_ENV', value: '/config/env.sh' }] })],
  ['unknown unread-variables', beside(script('', 'docker run --env-file e lmsysorg/sglang:v0.5.23 '))],
  ...['env $(cat .env) ', 'cat flags | xargs ', '/scripts/entrypoint.sh '].map((before) => [
    'unknown partly-read,unknown late-write,unknown unread-variables',
    beside(script('', before)),
  ]),
  ...['/patch.sh && ', 'pip install -e python && ', '. /mnt/old/bin/activate; ', '/mnt/old/bin/'].map((before) => [
    'unknown version',
    beside(script('', before)),
  ]),
  ['unknown version', pair({ env: [{ name: 'PYTHONPATH', value: '/mnt/sglang' }] })],
  ['unknown version', pair({ build: './engine' })],
  ['unknown unread', pair({ extends: { file: 'common.yml' } }).replaceAll('"extends"', '\n     extends')],
  ['unknown unread', `${pair()}apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n`],
  ['unknown unread', pair() + workload({ name: 'engine', envFrom: [{ secretRef: { name: 'tuning' } }] })],
  ['', `${pair()}apiVersion: v1\nkind: Secret\nstringData: {HF_TOKEN: <token>}\n`],
  ['', pair() + workload({ image: 'lmsysorg/sglang:v0.5.23', command: ['hf', 'download', 'm'] })],
  ['unknown unread-variables', pair({ envFrom: [{ secretRef: { name: 'engine' } }] })],
  ['unknown unread-variables', pair(hidden('MC_TRANSFER_TIMEOUT'))],
  ['unknown late-write', pair(hidden(HOLD))],
  ['risk late-write', pair({ env: [{ name: HOLD, value: 'OFF' }] })],
  ['unknown not-assessed', pair({}, ['--enable-pd-role-switch'])],
  ['unknown not-assessed', pair({}, ['--pp-size', '$(STAGES)'])],
  ['unknown version', pair({ image: 'lmsysorg/sglang:v1.0.2' })],
  ['', pair({ image: 'lmsysorg/sglang:v1.0.1.post1' })],
  ['risk capacity,unknown conflict', pair({}, ['--max-total-tokens', '2048'])],
  ['', pair() + workload({ image: 'corp/sglang-router:1', command: ['/start'] })],
  ['unknown unread', pair() + workload({ image: 'corp/llm', command: ['serve', '--disaggregation-mode', 'prefill'] })],
])('these manifests give %j (%#)', async (doubts, text) => {
  expect((await doubtsOf([text])).split(',').sort()).toEqual(doubts.split(',').sort());
});

test('what envFrom or env_file names settles it, once it is given', async () => {
  const configMap = (name, value) => `apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\ndata: {${value}}\n`;
  const fromMap = pair({ envFrom: [{ configMapRef: { name: 'engine' } }] });
  const fromFile = pair({ env_file: './deploy/engine.env' });
  expect([
    await doubtsOf([fromMap, configMap('other', 'A: b')]),
    await doubtsOf([fromMap, configMap('engine', 'A: b')]),
    await doubtsOf([fromMap, configMap('engine', `${HOLD}_TIMEOUT: "5"`)]),
    await doubtsOf([fromMap], { ...POOL, deferredRelease: true }),
    await doubtsOf([fromMap, configMap('engine, namespace: staging', 'A: b')]),
    await doubtsOf([
      pair({ envFrom: [{ prefix: 'SGLANG_', configMapRef: { name: 'engine' } }] }),
      configMap('engine', 'A: b'),
    ]),
    await doubtsOf([fromFile]),
    await doubtsOf([fromFile, ['deploy/engine.env', 'A=b\n']]),
  ]).toEqual([
    'unknown unread-variables',
    '',
    'risk hold-timer',
    'unknown unread-variables',
    'unknown unread-variables',
    'unknown unread-variables',
    'unknown unread-variables',
    '',
  ]);
});

test('the user’s word settles a version that a script may have changed, and an old image is still a risk', async () => {
  const patched = beside(script('', '/patch.sh && '));
  expect(await doubtsOf([patched], { ...POOL, version: '0.5.23' })).toBe('');
  expect(await doubtsOf([patched.replaceAll('0.5.23', '0.5.18')])).toContain('risk late-write');
});

test.each([
  ['run.sh', 'MORE=""\nsource ./site.env\nsglang serve --model-path /m --context-length 4096 $MORE\n'],
  ['run.sh', 'MORE=()\nmapfile -t MORE < flags\nsglang serve --model-path /m --context-length 4096 $MORE\n'],
  ['run.py', 'cmd = "python3 -m sglang.launch_server --model-path /m --context-length 4096"\ncmd += more\n'],
  ['run.sh', 'python3 -m dynamo.vllm --model m --max-model-len 4096\n'],
])('a %s that can add flags later does not pass (%#)', async (name, text) => {
  expect((await judge([[name, text]])).result).toBe('unknown');
});

const LOGS = [startUp('prefill', 8192), startUp('decode', 8192)];

test('logs do not show the hold’s variable, so a pass needs it from elsewhere', async () => {
  const { deferredRelease, ...rest } = SOUND;
  expect([await doubtsOf(LOGS, rest), await doubtsOf(LOGS, SOUND)]).toEqual(['unknown late-write', '']);
});

test('a hold that is turned on, and then set to something unseen, is a doubt', async () => {
  const inScript = (role) => {
    const script = `export ${HOLD}=$MODE; exec ${engine(role).command.join(' ')}`;
    return workload(engine(role, { env: [{ name: HOLD, value: '1' }], command: ['bash', '-c', script] }));
  };
  const overConfigMap = [
    `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: common\ndata:\n  ${HOLD}: "1"\n`,
    pair({
      envFrom: [{ configMapRef: { name: 'common' } }],
      env: [{ name: HOLD, valueFrom: { secretKeyRef: { name: 'tuning', key: 'hold' } } }],
    }),
  ];
  expect([
    await doubtsOf([inScript('prefill') + inScript('decode')]),
    await doubtsOf(overConfigMap),
    await doubtsOf(overConfigMap, { ...POOL, deferredRelease: true }),
  ]).toEqual(['unknown late-write', 'unknown late-write', '']);
});

test('a version vouches for a log only if it is the log’s own, its process’s, or the user’s', async () => {
  const { version, ...rest } = SOUND;
  const logs = (before) =>
    ['prefill', 'decode'].map(
      (role, seed) => `${before}${argumentsLine(role, `random_seed=${seed + 1}, `)}\n${summaryLine(8192, 4096)}\n`,
    );
  const infos = ['prefill', 'decode'].map((role, seed) =>
    serverInfo({ disaggregation_mode: role, version, random_seed: seed + 1 }),
  );
  expect([
    await doubtsOf([...logs(''), `sglang==${version}`], rest),
    await doubtsOf([...logs(''), pair()], rest),
    await doubtsOf([...LOGS, ...infos], rest),
    await doubtsOf(logs(`sglang==${version}\n`), rest),
    await doubtsOf([...logs(''), ...infos], rest),
    await doubtsOf([...logs(''), pair()], SOUND),
  ]).toEqual(['unknown version', 'unknown version', 'unknown version', '', '', '']);
});

test('a list of flags that is cut off is a doubt that no flag settles, and one that is absent takes a role', async () => {
  const [cut, absent] = [`${argumentsLine('null').slice(0, -1)}, enable_lm\n`, ''];
  const doubts = (first, settings) => doubtsOf([`${first}${summaryLine(8192, 4096)}\n`], settings);
  expect([await doubts(cut, { role: 'unified' }), await doubts(absent, { role: 'unified' })]).toEqual([
    'unknown partly-read',
    '',
  ]);
});

test('an accepted doubt is still listed, and a risk cannot be accepted', async () => {
  const lora = await judge([pair({}, ['--enable-lora'])], POOL, ['not-assessed']);
  expect(lora.result).toBe('ok');
  expect(lora.findings.filter(({ accepted }) => accepted)).toMatchObject([
    { level: 'unknown' },
    { id: 'not-assessed' },
  ]);
  expect((await judge([pair({}, ['--enable-lora', '$(MORE)'])], POOL, ['not-assessed'])).result).toBe('unknown');
  expect((await judge([pair()], { poolTokens: 1024 }, ['capacity'])).result).toBe('risk');
});

test.each([
  ['risk', 'KV checksum mismatch req=a bootstrap_room=4'],
  ['risk', 'RuntimeError: kv_canary violation: launch_tag=HEAD'],
  ['risk', 'Context corruption detected: Request a'],
  ['unknown', 'Deferred KV release for room 3 timed out after 30.0s'],
  ['unknown', 'Prefill release for room 3 timed out; freeing its rows with a chunk still in flight'],
  ['unknown', 'Generation-less ABORT_ACK received; ignoring it.'],
  ['ok', "Receive: text='KV checksum mismatch'"],
])('on a sound release, this line gives %s: %s', async (result, text) => {
  const alarm = `[2026-01-01 10:00:00 TP0] ${text}\n`;
  // A restart with the same settings must not clear what the earlier process saw.
  const { result: given, findings } = await judge([LOGS[0], LOGS[1] + alarm + alarm + LOGS[1]], SOUND);
  expect(given).toBe(result);
  if (result !== 'ok') expect(findings[0].message).toMatch(/2 alarms .* lines 3 and 4\./);
});

test('a canary’s alarm is a risk on a node that is not disaggregated too', async () => {
  expect(await doubtsOf([`${startUp('null', 8192)}kv_canary violation: x\n`], {})).toBe('risk alarm');
});

test.each([
  ['risk key-collision', 'v0.6.6', '--enable-prefix-caching'],
  ['risk key-collision', 'v0.7.1', '--enable-prefix-caching'],
  ['', 'v0.7.2', '--enable-prefix-caching'],
  ['', 'v0.6.6', ''],
  ['unknown version', 'latest', '--enable-prefix-caching'],
  ['unknown version', 'v0.37.0', ''],
  ['unknown not-assessed', 'v0.21.0', '--prefix-caching-hash-algo xxhash'],
  ['unknown vllm-handoff', 'v0.21.0', '--kv-offloading-size 64'],
])('vLLM gives %j on %s %s', async (doubts, tag, more) => {
  const args = `--model m --max-model-len 4096 ${more}`.trim().split(' ');
  expect(await doubtsOf([workload({ image: `vllm/vllm-openai:${tag}`, args })])).toBe(doubts);
});

test('the widest decode node sets the range that leaks', async () => {
  const { findings } = await judge([startUp('prefill', 1024), startUp('decode', 2048), startUp('decode', 3072)], {});
  expect(findings.find(({ id }) => id === 'length-leak').promptTokens).toEqual({ from: 1018, to: 3065 });
});

test('a later "on" for the hold does not beat an earlier "off"', async () => {
  const states = async (...files) => (await read(LOGS[1], ...files)).map(({ deferredRelease }) => deferredRelease);
  expect([await states(`${HOLD}=0\n${HOLD}=1\n`), await states(`${HOLD}=0\n`, `${HOLD}=1\n`)]).toEqual([
    [false],
    [false],
  ]);
});

const recorded = (release, name) => readFileSync(`test/cases/sglang-${release}/${name}`, 'utf8');

test('a log given twice, or beside an earlier copy of itself, is one node with the same rejections', async () => {
  const log = recorded('0.5.18', 'prefill.log');
  const earlier = `${log.split('\n').slice(0, 120).join('\n')}\n`;
  for (const files of [[log, log], [earlier, log], [log, earlier], [log + log]])
    expect((await surveyOf(...files)).nodes.map(({ rejected }) => rejected.length)).toEqual([26]);
});

test('real SGLang 1.0.1 is two known nodes, whose one risk is the small pool', async () => {
  const surveyed = await surveyOf(
    ...readdirSync('test/cases/sglang-1.0.1').map((name) => [name, recorded('1.0.1', name)]),
  );
  const known = overridden(surveyed, { deferredRelease: true });
  expect([surveyed.nodes.length, found(known, 'risk'), found(known, 'unknown')]).toEqual([2, ['capacity'], []]);
  // Its limit is inclusive.
  expect(assess(known).findings[0].message).toContain('507 tokens or more');
  // It refuses the lengths on which earlier releases hang.
  expect(found(known, 'note')).not.toContain('hang');
});

test('the queues on a batch’s line give a role, and never another node’s', async () => {
  const batch = (kind, queue) => `[2026-01-01 10:00:00] ${kind} batch, #running-req: 0, ${queue}-req: 1\n`;
  const roles = async (text) => (await read(text)).map(({ role }) => role);
  expect([await roles(batch('Decode', '#prealloc')), await roles(LOGS[1] + batch('Prefill', '#inflight'))]).toEqual([
    ['decode'],
    ['decode', 'prefill'],
  ]);
});

test('YAML past the stated limit is refused, and aliases and blank lines below it are read', {
  tags: ['slow'],
}, async () => {
  await expect(surveyOf(`apiVersion: v1\nitems: [${'1,'.repeat(2e6)}]`)).rejects.toThrow(/over 300,000 lines or items/);
  const aliases = `apiVersion: v1\na: &a 1\nitems:\n${'- *a\n'.repeat(40_000)}---\n`;
  expect([await doubtsOf([aliases + pair()]), await doubtsOf(['\n'.repeat(300_000) + pair()])]).toEqual(['', '']);
});

/** Each is sound but for one thing, which is a flag, a variable or the image's tag. */
const EXPOSED = [
  { flags: ['--max-total-tokens', '2048'] },
  { flags: ['--context-length', '16384'] },
  { flags: ['--disaggregation-transfer-backend', 'mori'], tag: 'v0.5.21' },
  { tag: 'v0.5.18' },
  { variable: [HOLD, 'false'] },
  { variable: [`${HOLD}_TIMEOUT`, '5'] },
  { variable: ['MC_TRANSFER_TIMEOUT', '90'] },
];

const LAYOUTS = {
  list: (words, image, env) =>
    `apiVersion: v1\nspec:\n  containers:\n  - image: ${image}\n${env}    command: [${words.map((word) => JSON.stringify(word)).join(', ')}]\n`,
  script: (words, image, env) =>
    `apiVersion: v1\nspec:\n  containers:\n  - image: ${image}\n${env}    command:\n    - sh\n    - -c\n    - "${words.join(' ')}"\n`,
};

const STAND_INS = ['$(HIDDEN)', '$HIDDEN', '{{ .Values.hidden }}', '<fill-this-in>', '__HIDDEN__'];

function filesOf({ flags = [], tag = 'v0.5.23', variable }, layout, { part, standIn, from, length } = {}) {
  return ['prefill', 'decode'].map((role) => {
    const words = ['python3', '-m', 'sglang.launch_server', ...flagsOf(role), ...flags];
    // One word stands for one word. In a script, and in a template, it may stand for several.
    const mayBeSeveral = layout === 'script' || !standIn?.startsWith('$');
    if (part === 'words') words.splice(from % words.length, mayBeSeveral ? length : 1, standIn);
    const [name, value] = variable ?? [];
    const env = {
      value: `    env: [{name: ${name}, value: "${standIn}"}]\n`,
      valueFrom: `    env: [{name: ${name}, valueFrom: {configMapKeyRef: {name: a, key: b}}}]\n`,
      envFrom: '    envFrom: [{configMapRef: {name: a}}]\n',
      templated: '    env:\n{{ toYaml .Values.env | indent 6 }}\n',
    }[part];
    const shown = variable ? (env ?? `    env: [{name: ${name}, value: "${value}"}]\n`) : '';
    const text = LAYOUTS[layout](words, `"lmsysorg/sglang:${part === 'tag' ? standIn : tag}"`, shown);
    return part === 'cut' ? text.slice(0, Math.max(1, text.length - 2 - from * length)) : text;
  });
}

test('hiding any part of an exposed fleet’s files never gives a pass', { tags: ['slow'] }, async () => {
  const layouts = Object.keys(LAYOUTS);
  for (const layout of layouts) {
    expect((await judge(filesOf({}, layout))).result).toBe('ok');
    for (const exposed of EXPOSED) expect((await judge(filesOf(exposed, layout))).result).toBe('risk');
  }
  const hiding = fc.record({
    part: fc.constantFrom('words', 'words', 'words', 'cut', 'tag', 'value', 'valueFrom', 'envFrom', 'templated'),
    standIn: fc.constantFrom(...STAND_INS),
    from: fc.nat(21),
    length: fc.integer({ min: 1, max: 11 }),
  });
  const property = fc.asyncProperty(
    fc.constantFrom(...EXPOSED),
    fc.constantFrom(...layouts),
    hiding,
    async (...given) => {
      expect((await judge(filesOf(...given))).result).not.toBe('ok');
    },
  );
  await fc.assert(property, { seed: SEED, numRuns: 600 });
});
