import { expect, test } from 'vitest';
import { assess } from '../../../src/tools/check/judge/assess';
import { found, overridden, read, SOUND, surveyOf } from '../../support/logs';

const HOLD = 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE';
const LAUNCH = 'python3 -m sglang.launch_server --model-path /m';
const variable = (text) => `$${'{'}${text}}`;

test('a whole launch command with no mode is not disaggregated, and one that may hold more is unknown', async () => {
  const command = `${LAUNCH} \\\n --context-length=8k --allow-auto-truncate`;
  expect(await read(command)).toMatchObject([{ role: 'unified', contextTokens: 8000, autoTruncate: true }]);
  for (const tail of [
    ' \\',
    ' $EXTRA',
    ' --config a.yaml',
    ' --disaggregation-mode "$MODE"',
    ' --disaggregation-mode=$MODE',
  ])
    expect((await read(command + tail)).map(({ role }) => role)).toEqual([undefined]);
});

test.each([
  ['a line from ps', `root 7 1 0 09:00 ? 00:01:02 ${LAUNCH} --tp`, [undefined]],
  ['a log that shows a handoff', `${LAUNCH}\nCuda graph is disabled for prefill server`, [undefined]],
  ['a shortened flag', `(venv) me@box:~$ ${LAUNCH} --disaggregation-mod decode`, ['decode']],
  ['a Dockerfile', 'CMD ["python3", "-m", "sglang.launch_server", "--disaggregation-mode", "prefill"]', ['prefill']],
  [
    'a template',
    'args:\n{{- if .on }}\n- sglang.launch_server\n- --tp\n- {{ .tp }}\n{{- end }}\n- --disaggregation-mode\n- decode',
    ['decode'],
  ],
  ['a folded string', `command: >\n  ${LAUNCH}\n  --tp 8\n  --disaggregation-mode prefill`, ['prefill']],
  [
    'a command and its arguments',
    'command: ["python3", "-m", "sglang.launch_server"]\nargs:\n- "--disaggregation-mode"\n- "decode"',
    ['decode'],
  ],
  [
    'a list in a variable',
    `#!/bin/bash\nA=(\n --disaggregation-mode decode # why\n)\n${LAUNCH} "${variable('A[@]')}"`,
    ['decode'],
  ],
  [
    'a command in a variable',
    `#!/bin/sh\nRUN="${LAUNCH}"\n$RUN --disaggregation-mode prefill &\n$RUN --disaggregation-mode decode`,
    ['prefill', 'decode'],
  ],
  [
    'a mode that depends on a test',
    `#!/bin/sh\nM=null\nif [ "$1" ]; then M=prefill; fi\n${LAUNCH} --disaggregation-mode $M`,
    [undefined],
  ],
  [
    'a default that the caller may replace',
    `#!/bin/sh\n${LAUNCH} --disaggregation-mode ${variable('M:-null')}`,
    [undefined],
  ],
  [
    'ssh, a here-document and an echo',
    `#!/bin/sh\necho "${LAUNCH}"\nssh a "${LAUNCH} --port $P --disaggregation-mode prefill"\nssh b <<E\n${LAUNCH} --disaggregation-mode decode\nE`,
    ['prefill', 'decode'],
  ],
])('the roles in %s', async (_, text, roles) => expect((await read(text)).map(({ role }) => role)).toEqual(roles));

test('docker run gives the version and the variables', async () => {
  expect(
    await read(
      `docker run -e ${HOLD}=no \\\n lmsysorg/sglang:v0.5.22-cu130 \\\n bash -c "${LAUNCH} --disaggregation-mode decode"`,
    ),
  ).toMatchObject([{ role: 'decode', version: '0.5.22', deferredRelease: false }]);
});

test('a cap on the pool counts only when it is too small', async () => {
  const capped = async (cap) => (await read(`${LAUNCH} --context-length 4096 --max-total-tokens ${cap}`))[0].poolTokens;
  expect([await capped('2Ki'), await capped(8192)]).toEqual([2048, undefined]);
});

test('Compose: anchors, replicas and variables, beside a router and a database', async () => {
  const surveyed = await surveyOf(`
x-engine: &engine
  image: lmsysorg/sglang:v0.5.21
  environment: { ${HOLD}: "no" }
services:
  prefill:
    <<: *engine
    command: ${LAUNCH} --disaggregation-mode prefill
  decode:
    <<: *engine
    deploy: { replicas: 8 }
    environment: [CONTEXT=4096]
    entrypoint: [bash, -c]
    command:
      - |
        export MC_TRANSFER_TIMEOUT=90
        exec ${LAUNCH} \\
          --context-length $$CONTEXT --disaggregation-mode decode
  router:
    <<: *engine
    command: python3 -m sglang_router.launch_router --pd-disaggregation
  store: { image: redis }
`);
  expect(surveyed).toMatchObject({
    routers: ['file0'],
    nodes: [
      {
        replicas: 1,
        facts: {
          role: { value: 'prefill', line: 8 },
          version: { value: '0.5.21', line: 3 },
          deferredRelease: { value: false },
        },
      },
      { replicas: 8, facts: { contextTokens: { value: 4096, line: 18 }, transferTimeoutSeconds: { value: 90 } } },
    ],
  });
  expect(surveyed.nodes[1].facts.deferredRelease).toBeUndefined();
});

const container = (role, more = '') =>
  `{ image: "lmsysorg/sglang:v0.5.23", command: [sglang, serve], args: [--model-path, /m, --context-length, "4096", --disaggregation-mode, ${role}]${more} }`;
const workload = (...containers) =>
  `apiVersion: apps/v1\nkind: Deployment\nspec: { template: { spec: { containers: [${containers}] } } }\n---\n`;

test('Kubernetes: what hides an engine or a variable is never a pass', async () => {
  const resultOf = async (...files) => assess(overridden(await surveyOf(...files), { poolTokens: 8192 })).result;
  const pair = workload(container('prefill')) + workload(container('decode'));
  expect(await resultOf(pair, 'apiVersion: v1\nkind: Service\nspec: { ports: [{ port: 80 }] }')).toBe('ok');
  expect(await resultOf(`${pair}apiVersion: v1\nkind: ConfigMap\ndata: { ${HOLD}: "0" }`)).toBe('risk');
  for (const hidden of [
    container('decode', `, env: [{ name: ${HOLD}, valueFrom: { secretKeyRef: { key: k } } }]`),
    '{ image: "corp/sglang-runtime:0.9.0", command: [/start.sh] }',
    '{ image: corp/llm, resources: { limits: { nvidia.com/gpu: 8 } } }',
  ])
    expect(await resultOf(pair + workload(hidden))).toBe('unknown');
});

test('the machines of one worker are one node', async () => {
  const template = `{ spec: { containers: [${container('prefill')}] } }`;
  const set = `apiVersion: x/v1\nspec: { replicas: 2, leaderWorkerTemplate: { leaderTemplate: ${template}, workerTemplate: ${template} } }`;
  expect((await surveyOf(set)).nodes).toMatchObject([{ replicas: 2 }]);
  expect(
    await read(
      [0, 1].map((rank) => `${LAUNCH} --disaggregation-mode decode --host h${rank} --node-rank ${rank}`).join('\n'),
    ),
  ).toHaveLength(1);
});

test('a command and its file of options are one node', async () => {
  expect(
    await read('sglang serve --config a.yaml --page-size 8', 'disaggregation-mode: decode\ncontext-length: 128k'),
  ).toMatchObject([{ role: 'decode', pageTokens: 8, contextTokens: 128_000 }]);
});

test('vLLM with a connector is named as such from its command', async () => {
  const surveyed = await surveyOf(
    `vllm serve m --max-model-len 8K --kv-transfer-config '{"kv_connector":"NixlConnector"}'`,
  );
  expect(found(overridden(surveyed, { ...SOUND, poolTokens: 8192 }), 'unknown')).toEqual(['vllm-handoff']);
});

test('anchors that stand for a vast file end in cannot tell', { tags: ['slow'] }, async () => {
  const levels = Array.from({ length: 30 }, (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);
  expect(assess(await surveyOf(['apiVersion: v1', 'a0: &a0 [1]', ...levels].join('\n'))).result).toBe('unknown');
});
