import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LIMITS } from '../../../src/scenario/limits';
import { settingsOf } from '../../../src/tools/check/facts';
import { assess } from '../../../src/tools/check/judge/assess';
import { readFile } from '../../../src/tools/check/read/file';
import {
  allocated,
  argumentsLine,
  found,
  overridden,
  read,
  rejected,
  SECRET,
  SOUND,
  serverInfo,
  startUp,
  summaryLine,
  surveyOf,
} from '../../support/logs';
import { SEED } from '../../support/scenarios';

const HOLD = 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE';
const bare = (line) => line.replace(/^\[.*?\] /, '');

/** Each is given a line, the name of its node and its number. */
const PREFIXES = {
  Docker: (line, _, n) => `2026-01-01T09:00:0${n % 10}.123456789Z ${line}`,
  Compose: (line, name) => `${name}-1  | ${line}`,
  kubectl: (line, name) => `[pod/${name}-0/main] ${line}`,
  stern: (line, name) => `${name}-7d9f main ${line}`,
  containerd: (line, _, n) => `2026-01-01T09:00:00.1Z ${n % 2 ? 'stdout' : 'stderr'} F ${line}`,
  journald: (line, name, n) => `Jan 01 09:00:0${n % 10} ${name} python3[812]: ${line}`,
  Ray: (line, name, n) => `\u001b[36m(${name} pid=${40 + n})\u001b[0m ${line}`,
  Dynamo: (line, _, n) => `2026-01-01T09:00:00.1Z  INFO module_${n}.init: ${bare(line)}`,
  'grep -n': (line, _, n) => `${n + 1}:${line}`,
  logfmt: (line, name) => `ts=2026-01-01T09:00:00Z pod=${name} msg=${JSON.stringify(line)}`,
  CSV: (line, name, n) => `176725800${n},${name},"${line}"`,
  'a JSON collector': (line, name) => JSON.stringify({ log: `${line}\n`, kubernetes: { pod_name: name } }),
  'colours and CRLF': (line) => `\u001b[32m${line}\u001b[0m\r`,
  'a progress bar': (line, _, n) => `\rLoading: ${n}0%|##| 1/2 [00:01<00:01]\r${line}`,
};

test.each(Object.keys(PREFIXES))('lines are read through %s', async (name) => {
  const plain = [argumentsLine('prefill'), summaryLine(2048, 4096), rejected(2042)];
  const wrapped = plain.map((line, n) => PREFIXES[name](line, 'engine', n));
  expect(await read(wrapped.join('\n'))).toEqual(await read(plain.join('\n')));
});

test('when a pool is too small, no cutting, reordering or prefixing of the logs gives a pass', {
  tags: ['slow'],
}, async () => {
  const linesOf = (role, pool) => [
    argumentsLine(role),
    allocated(pool, 0),
    summaryLine(pool, 131_072),
    '[2026-01-01 09:05:00 TP0] Prefill batch, #new-seq: 1',
  ];
  const damage = fc.record({
    prefix: fc.constantFrom((line) => line, ...Object.values(PREFIXES)),
    order: fc.option(fc.array(fc.nat(99), { minLength: 8, maxLength: 8 }), { freq: 2 }),
    head: fc.oneof(fc.constant(0), fc.nat(900)),
    tail: fc.oneof(fc.constant(0), fc.nat(900), fc.integer({ min: 70, max: 100 })),
    end: fc.constantFrom('', '\n'),
  });
  const spoil = (named, { prefix, order, head, tail, end }) => {
    const lines = named.map(([name, line], n) => [order?.[n] ?? n, prefix(line, name, n)]);
    const text = lines
      .sort(([a], [b]) => a - b)
      .map(([, line]) => line)
      .join('\n');
    return text.slice(head, Math.max(head, text.length - tail)) + end;
  };
  const resultOf = (pools, together, damages) => {
    const logs = ['prefill', 'decode'].map((role, index) => linesOf(role, pools[index]).map((line) => [role, line]));
    return surveyOf(...(together ? [logs.flat()] : logs).map((log, index) => spoil(log, damages[index]))).then(
      (surveyed) => assess(overridden(surveyed, SOUND)).result,
      (error) => error.problems[0].message,
    );
  };
  const whole = { prefix: (line) => line, order: null, head: 0, tail: 0, end: '\n' };
  expect(await resultOf([400_000, 400_000], false, [whole, whole])).toBe('ok');
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom([85_120, 400_000], [400_000, 85_120], [85_120, 85_120]),
      fc.boolean(),
      fc.tuple(damage, damage),
      async (...given) => {
        expect(await resultOf(...given)).not.toBe('ok');
      },
    ),
    { seed: SEED, numRuns: 1_500 },
  );
});

test('a context at the very end of a file may be cut off: it can show a risk, and never clear one', async () => {
  const old = (pool) =>
    `${argumentsLine('null')}\nmax_total_num_tokens=${pool}, max_prefill_tokens=16384, context_len=4096\n`;
  const results = [old(8192), old(2048), `${old(8192)}Ready`].map(async (text) => assess(await surveyOf(text)).result);
  expect(await Promise.all(results)).toEqual(['unknown', 'risk', 'ok']);
});

test('ranks are never added up, and the summary is trusted over them', async () => {
  expect(await read([0, 1, 2].map((rank) => allocated(3000, rank)).join('\n'))).toEqual([{ poolTokens: 3000 }]);
  expect(
    await read([allocated(100, 0), summaryLine(3008, 4096), summaryLine(2944, 4096, 1), allocated(50, 1)].join('\n')),
  ).toEqual([{ poolTokens: 2944, contextTokens: 4096 }]);
});

test('dict arguments are read, and a value that is cut off or inside another is not', async () => {
  const text =
    "server_args={'api_key': 'x, page_size: 2,', 'extra': {'page_size': 4}, 'disaggregation_mode': 'null', 'kv_canary': 'log', 'context_length': 40";
  expect(await read(text)).toEqual([{ role: 'unified', canary: 'requested', allFlags: false }]);
});

test.each([
  `[2026-01-01 10:00:00] Receive: text='${summaryLine(999, 8)} install_canary: sglang==9.9.9'`,
  `[2026-01-01 10:00:00] Receive: text='run sglang serve --model-path m --disaggregation-mode decode'`,
  '[2026-01-01 10:00:00] Please install sglang==9.9.9',
  `[2026-01-01 10:00:00] Leak! self.max_total_num_tokens=12, available_size=3`,
  '  File "/opt/sglang/launch_server.py", line 14, in <module>\n    run(server_args=server_args,\n    max_total_num_tokens=self.total,',
  `{"status": 400, "body": ${JSON.stringify(`{"object":"error","message":"${bare(rejected(100))}"}`)}}`,
  'usage: sglang serve [-h] --model-path MODEL_PATH [--page-size PAGE_SIZE]',
])('what a log only quotes or mentions changes nothing: %s', async (noise) => {
  expect(await read(startUp('prefill', 2048) + noise)).toEqual(await read(startUp('prefill', 2048)));
});

test.each([
  '+ export NAME=0 # off',
  '  - NAME=No',
  'NAME: "false"',
  '- name: NAME\n  value: "n"',
  '{"env": ["NAME=0"]}',
])('deferred release is off by %j, in any file', async (form) => {
  const [off, log] = [form.replace('NAME', HOLD), startUp('decode', 8192)];
  const states = async (...texts) => (await read(...texts)).map(({ deferredRelease }) => deferredRelease);
  expect([await states(log + off), await states(log, off), await states(`${log}# ${off}`)]).toEqual([
    [false],
    [false],
    [undefined],
  ]);
});

test('a rejection gives the pool only when the context is known to be larger', async () => {
  const surveyed = await surveyOf(rejected(2042));
  const pools = [undefined, 4096, 2048].map(
    (contextTokens) => settingsOf(overridden(surveyed, { contextTokens }).nodes[0]).poolTokens,
  );
  expect(pools).toEqual([undefined, 2048, undefined]);
});

test('a request that every rank rejects counts once, and a restart loses none', async () => {
  const byRanks = [0, 1, 2].map((rank) => `${rejected(2042).replace('TP1', `TP${rank}`)}\n`).join('');
  const { nodes } = await surveyOf((startUp('prefill', 2048) + byRanks + byRanks).repeat(2));
  expect(nodes.map((node) => node.rejected.length)).toEqual([4]);
});

test('two nodes in one file stay apart, and lines that could be either’s go to neither', async () => {
  const both = [
    { role: 'prefill', poolTokens: 2048 },
    { role: 'decode', poolTokens: 8192 },
  ];
  expect(await read(startUp('prefill', 2048) + startUp('decode', 8192))).toMatchObject(both);
  const mixed = [argumentsLine('prefill'), argumentsLine('decode'), summaryLine(2048, 4096), summaryLine(8192, 4096)];
  for (const names of [
    ['p-1 |', 'd-1 |'],
    ['0:', '1:'],
  ])
    expect(await read(mixed.map((line, index) => `${names[index % 2]} ${line}`).join('\n'))).toMatchObject(both);
  expect((await read(mixed.join('\n'))).filter(({ role, poolTokens }) => role && poolTokens)).toEqual([]);
});

test('a log with its newest line first is one node', async () => {
  expect(await read(`${summaryLine(2048, 4096)}\n${argumentsLine('prefill')}`)).toEqual(
    await read(startUp('prefill', 2048)),
  );
});

test('a log too large to hold is read as it arrives, wherever its blocks end', async () => {
  const filler = Buffer.from(`${' '.repeat(2 ** 16)}\n`);
  const rest = Buffer.from(
    startUp('prefill', 2048) + serverInfo({ disaggregation_mode: 'decode', max_total_num_tokens: 9000 }),
  );
  const fillers = Array(LIMITS.fileBytes / 2 ** 16).fill(filler);
  const { observations } = await readFile('big.log', [...fillers, ...[...rest].map((byte) => Buffer.of(byte))]);
  expect(observations.map(({ facts }) => facts.poolTokens)).toMatchObject([
    { value: 2048, line: fillers.length + 2 },
    { value: 9000 },
  ]);
});

test('/server_info takes its context from its own limit, or from /v1/models', async () => {
  const info = (pool, limit, more) =>
    serverInfo({
      version: '0.5.18+local',
      disaggregation_mode: 'prefill',
      max_total_num_tokens: pool,
      max_req_input_len: limit,
      ...more,
    });
  expect(await read(`$ curl localhost/server_info\n${info(8192, 4090)}`)).toMatchObject([
    { version: '0.5.18', poolTokens: 8192, contextTokens: 4096 },
  ]);
  expect((await read(info(2048, 2042)))[0].contextTokens).toBeUndefined();
  expect(await read(info(2048, 2042), '{"data":[{"id":"m","max_model_len":4096}]}')).toMatchObject([
    { contextTokens: 4096 },
  ]);
  const internal_states = [8192, 2048].map((token_capacity) => ({ memory_usage: { token_capacity } }));
  expect(found(await surveyOf(info(8192, 4090, { context_length: 4096, internal_states })), 'risk')).toContain(
    'capacity',
  );
  await expect(surveyOf(info(2048, 2042).slice(0, -4))).rejects.toThrow(/Line 1: the JSON .* is cut off/);
});

test('metrics of several workers stay apart, and a last value with no line end is not trusted', async () => {
  const sample = (pod, value) => `sglang:max_total_num_tokens{engine_type="decode",pod="${pod}"} ${value}`;
  const nodes = await read([sample('a', '1.048576e+06'), sample('b', '2048.0'), sample('c', '90')].join('\n'));
  expect(nodes.map(({ poolTokens }) => poolTokens)).toEqual([1_048_576, 2048, undefined]);
});

test('vLLM’s processes are one node, and one that hands pages over cannot be cleared', async () => {
  const log = (more) =>
    [
      '(APIServer pid=1) INFO 01-01 09:00:00 [api.py:1] vLLM API server version 0.11.0',
      `(APIServer pid=1) INFO 01-01 09:00:00 [utils.py:2] non-default args: {'model': 'm'${more}}`,
      '(EngineCore_DP0 pid=7) INFO 01-01 09:01:00 [kv.py:1] # GPU blocks: 2048, # CPU blocks: 512',
      '(EngineCore_DP0 pid=7) INFO 01-01 09:01:00 [kv.py:2] Maximum concurrency for 8,192 tokens per request: 4.00x',
    ].join('\n');
  expect(await read(log(''))).toMatchObject([{ version: '0.11.0', poolTokens: 32_768, contextTokens: 8192 }]);
  expect(assess(await surveyOf(log(''))).result).toBe('ok');
  expect(
    found(await surveyOf(log(", 'kv_transfer_config': KVTransferConfig(kv_connector='NixlConnector')")), 'unknown'),
  ).toEqual(['vllm-handoff']);
});

test('a detector is requested by a flag, and active only once it logs', async () => {
  const requested = argumentsLine('prefill', "kv_canary='raise', ");
  const texts = [argumentsLine('prefill'), requested, `${requested}\n[2026-01-01 09:01:00] install_canary: mode=raise`];
  expect(await Promise.all(texts.map(async (text) => (await read(text))[0].canary))).toEqual([
    undefined,
    'requested',
    'active',
  ]);
});

test('wherever a key stands, and wherever the text is cut, nothing that is kept or thrown holds it', async () => {
  const texts = [
    startUp('prefill', 2048),
    serverInfo({ version: '0.5.18', disaggregation_mode: 'prefill', host: 'a' }),
    'sglang serve --model-path m --page-size 8 --kv-canary log',
    'image: lmsysorg/sglang:v0.5.8\nargs: [--model-path, m, --page-size, 8]',
    'sglang:context_len{engine_type="decode"} 4096.0\n',
  ];
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...texts), fc.nat(400), fc.nat(400), async (text, at, end) => {
      const kept = await surveyOf(`${text.slice(0, at)}${SECRET}${text.slice(at, at + end)}`).then(
        (surveyed) => JSON.stringify(assess(surveyed)),
        (error) => error.problems[0].message,
      );
      expect(kept).not.toContain('invented');
    }),
    { seed: SEED, numRuns: 500 },
  );
});
