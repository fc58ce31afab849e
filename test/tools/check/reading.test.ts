import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assess } from '../../../src/tools/check/findings';
import { settingsOf, supply } from '../../../src/tools/check/node';
import {
  allocated,
  argumentsLine,
  nodesOf,
  read,
  rejected,
  SECRET,
  serverInfo,
  startUp,
  summaryLine,
} from '../../support/logs';
import { SEED } from '../../support/scenarios';

describe('reading', () => {
  test('each fact comes with its line', () => {
    const [{ facts }] = nodesOf(`Loading\n${startUp('prefill', 2048)}`);
    expect(facts).toMatchObject({
      role: { value: 'prefill', line: 2 },
      poolTokens: { value: 2048, line: 3 },
      contextTokens: { value: 4096, line: 3 },
    });
  });

  test('ranks are never added up, and the summary is trusted over them', () => {
    expect(read([0, 1, 2].map((rank) => allocated(3000, rank)).join('\n'))).toEqual([{ poolTokens: 3000 }]);
    expect(
      read([allocated(100, 0), summaryLine(3008, 4096), summaryLine(2944, 4096, 1), allocated(50, 1)].join('\n')),
    ).toEqual([{ poolTokens: 2944, contextTokens: 4096 }]);
  });

  test.each([
    ['Docker', (line) => `2026-01-01T09:00:00.123456789Z ${line}`],
    ['Compose', (line) => `engine-1  | ${line}`],
    ['Kubernetes', (line) => `[pod/engine-0/main] ${line}`],
    ['a JSON collector', (line) => JSON.stringify({ log: `${line}\n`, deployment: 'llm' })],
    ['colours and CRLF', (line) => `\u001b[32m${line}\u001b[0m\r`],
    ['a progress bar', (line) => `Loading: 50%\r${line}`],
  ])('lines are read through %s', (_, wrap) => {
    const plain = startUp('prefill', 2048).trimEnd();
    expect(nodesOf(plain.split('\n').map(wrap).join('\n'))).toEqual(nodesOf(plain));
  });

  test('dict arguments are read, and a value that is cut off or inside another is not', () => {
    expect(
      read(
        "server_args={'api_key': 'x, page_size: 2,', 'extra': {'page_size': 4}, 'disaggregation_mode': 'null', 'kv_canary': 'log', 'context_length': 40",
      ),
    ).toEqual([{ role: 'unified', canary: 'requested' }]);
  });

  test('a logged prompt cannot pass for a start-up line, nor a package version for the engine’s', () => {
    const noise = `[2026-01-01 10:00:00] Receive: text='${summaryLine(999_999, 8)} install_canary: sglang==9.9.9'\n[2026-01-01 10:00:00] requires mooncake >= 0.3.8 for sglang`;
    expect(read(startUp('prefill', 2048) + noise)).toEqual(read(startUp('prefill', 2048)));
  });

  test('a whole launch command with no mode is not disaggregated, and one that may hold more is unknown', () => {
    const command =
      'python -m sglang.launch_server \\\n --model-path /m \\\n --context-length=8192 --allow-auto-truncate';
    expect(read(command)).toEqual([{ role: 'unified', contextTokens: 8192, autoTruncate: true }]);
    for (const tail of [' \\', ' $EXTRA', ' --config a.yaml', ' --disaggregation-mode "$MODE"'])
      expect(read(command + tail)[0].role).toBeUndefined();
  });

  test.each([
    [
      'a folded YAML string',
      'command: >\n  python3 -m sglang.launch_server --model-path /m\n  --tp 8\n  --disaggregation-mode prefill',
      'prefill',
    ],
    [
      'a YAML list',
      'command: ["python3", "-m", "sglang.launch_server"]\nargs:\n- --model-path\n- /m\n- "--disaggregation-mode"\n- "decode"',
      'decode',
    ],
    ['a line from ps', 'root 7 1 0 09:00 ? 00:01:02 python3 -m sglang.launch_server --model-path /m --tp', undefined],
    [
      'a log that shows a handoff',
      'sglang serve --model-path /m\nCuda graph is disabled for prefill server',
      undefined,
    ],
  ])('%s is not taken for a node with no handoff', (_, text, role) => expect(read(text)[0].role).toBe(role));

  test('a cap on the pool counts only when it is too small, and an exported variable reaches a later log', () => {
    const capped = (cap) =>
      read(`sglang serve --model-path /m --context-length 4096 --max-total-tokens ${cap}`)[0].poolTokens;
    expect([capped(2048), capped(8192)]).toEqual([2048, undefined]);
    expect(
      read(`export SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE=0\n${startUp('decode', 8192)}`)[0].deferredRelease,
    ).toBe(false);
  });

  test.each(['+ export NAME=0 # off', '  - NAME=0', 'NAME: "false"', '- name: NAME\n  value: "0"'])(
    'deferred release is off by %j, in any file',
    (form) => {
      const off = form.replace('NAME', 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE');
      const states = (...texts) => nodesOf(...texts).map((node) => settingsOf(node).deferredRelease);
      const log = startUp('decode', 8192);
      expect([states(log + off), states(log, off), states(`${log}# ${off}`)]).toEqual([[false], [false], [undefined]]);
    },
  );

  test('a rejection gives the pool only when the context is known to be larger', () => {
    expect(read(rejected(2042))[0].poolTokens).toBeUndefined();
    expect(settingsOf(supply(nodesOf(rejected(2042))[0], { contextTokens: 4096 })).poolTokens).toBe(2048);
    expect(settingsOf(supply(nodesOf(rejected(2042))[0], { contextTokens: 2048 })).poolTokens).toBeUndefined();
  });

  test('two nodes in one file stay apart, and lines that could be either’s go to neither', () => {
    const both = [
      { role: 'prefill', poolTokens: 2048 },
      { role: 'decode', poolTokens: 8192 },
    ];
    expect(read(startUp('prefill', 2048) + startUp('decode', 8192))).toMatchObject(both);
    const mixed = [argumentsLine('prefill'), argumentsLine('decode'), summaryLine(2048, 4096), summaryLine(8192, 4096)];
    expect(read(mixed.map((line, index) => `${index % 2 ? 'd' : 'p'}-1 | ${line}`).join('\n'))).toMatchObject(both);
    expect(read(mixed.join('\n')).filter(({ role, poolTokens }) => role && poolTokens)).toEqual([]);
  });

  test('/server_info takes its context from its own limit, or from /v1/models', () => {
    const info = (pool, limit) =>
      serverInfo({
        version: '0.5.18+local',
        disaggregation_mode: 'prefill',
        max_total_num_tokens: pool,
        max_req_input_len: limit,
      });
    expect(read(`$ curl localhost/server_info\n${info(8192, 4090)}`)).toMatchObject([
      { version: '0.5.18', poolTokens: 8192, contextTokens: 4096 },
    ]);
    expect(read(info(2048, 2042))[0].contextTokens).toBeUndefined();
    expect(nodesOf(info(2048, 2042), '{"data":[{"id":"m","max_model_len":4096}]}').map(settingsOf)).toMatchObject([
      { contextTokens: 4096 },
    ]);
    expect(() => nodesOf(info(2048, 2042).slice(0, -4))).toThrow(/Line 1: the JSON .* is cut off/);
  });

  test('vLLM gives its capacity, from tokens or from blocks', () => {
    const concurrency =
      '(EngineCore pid=7) INFO 01-01 09:00:00 [kv.py:2] Maximum concurrency for 8,192 tokens per request: 4.00x';
    for (const pool of ['GPU KV cache size: 32,768 tokens', '# GPU blocks: 2048, # CPU blocks: 512']) {
      const nodes = nodesOf(`INFO 01-01 09:00:00 [kv.py:1] ${pool}\n${concurrency}`);
      expect(nodes).toMatchObject([
        { engine: 'vllm', facts: { poolTokens: { value: 32_768 }, contextTokens: { value: 8192 } } },
      ]);
      expect(assess(nodes).result).toBe('ok');
    }
  });

  test('a detector is requested by a flag, and active only once it logs', () => {
    const requested = argumentsLine('prefill', "kv_canary='raise', ");
    expect(
      [argumentsLine('prefill'), requested, `${requested}\n[2026-01-01 09:01:00] install_canary: mode=raise`].map(
        (text) => read(text)[0].canary,
      ),
    ).toEqual([undefined, 'requested', 'active']);
  });

  test('wherever a key stands, and wherever the text is cut, nothing that is kept or thrown holds it', () => {
    const texts = [
      startUp('prefill', 2048),
      serverInfo({ version: '0.5.18', disaggregation_mode: 'prefill' }),
      'sglang serve --model-path m --page-size 8 --kv-canary log',
    ];
    fc.assert(
      fc.property(fc.constantFrom(...texts), fc.nat(400), fc.nat(400), (text, at, end) => {
        let kept: string;
        try {
          kept = JSON.stringify(assess(nodesOf(`${text.slice(0, at)}${SECRET}${text.slice(at, at + end)}`)));
        } catch (error) {
          kept = error.problems[0].message;
        }
        expect(kept).not.toContain('invented');
      }),
      { seed: SEED, numRuns: 500 },
    );
  });
});
