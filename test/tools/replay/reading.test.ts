import { describe, expect, test } from 'vitest';
import { caseFile, jsonLines, readTrace } from '../../support/traces';

const column = async (field, contents, choices) =>
  (await readTrace(contents, choices)).requests.map((request) => request[field]);
const essentials = async (contents) =>
  (await readTrace(contents)).requests.map(({ at, promptTokens, maxTokens }) => [at, promptTokens, maxTokens]);
const timed = (name, times, separator = ',') =>
  [[name, 'prompt_tokens', 'output_tokens'], ...times.map((time) => [`"${time}"`, 1, 1])]
    .map((row) => row.join(separator))
    .join('\n');

describe('reading', () => {
  const table = (header, first, second, separator = ',') =>
    [header, [first, 1200, 5], [second, 30, 7]].map((row) => row.join(separator)).join('\n');
  const dated = (first, second, separator) =>
    table(['TIMESTAMP', 'ContextTokens', 'GeneratedTokens'], first, second, separator);
  const objects = [
    { timestamp: 0, input_length: 1200, output_length: 5, hash_ids: [1] },
    { timestamp: 1500, input_length: 30, output_length: 7, more: { a: '}' } },
  ];

  test.each(
    Object.entries({
      Mooncake: objects.map((object) => JSON.stringify(object)).join('\n\n'),
      'a JSON list': JSON.stringify(objects, null, 2),
      'a JSON list on one line': JSON.stringify(objects),
      Azure: dated('2026-01-31 23:59:59.0000000', '2026-02-01 00:00:00.5000000'),
      Vidur: table(['arrived_at', 'num_prefill_tokens', 'num_decode_tokens'], '10.0', '11.5'),
      'decimal commas': table(['ARRIVED AT', 'Num Prefill Tokens', 'NUM-DECODE-TOKENS'], '0', '1,5', ';'),
      'titles, blank rows and CRLF': `\uFEFFTraffic, January\n\n${dated('2026-01-01T10:00:00Z', '2026-01-01T11:00:01.5+01:00', '\t').replaceAll('\n', '\r\n\t\t\r\n')}`,
      'Unix seconds': dated('1767261600', '1767261601.5'),
      'Unix milliseconds': dated('1767261600000', '1767261601500'),
      'American dates': dated('1/31/2026 11:59:59 PM', '2/1/2026 12:00:00.5 AM'),
      'European dates': dated('31.01.2026 23:59:59', '01.02.2026 00:00:00,5', ';'),
      'clock times over midnight': dated('23:59:59', '00:00:00.5'),
      'month names': dated('31 Jan 2026 23:59:59', '1 Feb 2026 00:00:00.500'),
      'rows out of order, with grouped digits': 'time_ms,prompt_tokens,output_tokens\n1500,30.0,7\n0,"1,200",5',
      BurstGPT: table(['Timestamp', 'Request tokens', 'Response tokens'], '5', '6.5'),
      'Go’s times': dated('2026-01-01 10:00:00 +0000 UTC', '2026-01-01 10:00:01.5 +0000 UTC'),
      'hours from the start of a run': dated('123:59:59', '124:00:00.5'),
      'joined files whose columns differ in order':
        'time_ms,prompt_tokens,output_tokens\n0,1200,5\noutput_tokens,prompt_tokens,time_ms\n7,30,1500',
      'a prompt of several lines in the first column':
        'text,time_ms,prompt_tokens,output_tokens\n"a,\n""b""",0,1200,5\nc,1500,30,7',
      'an envelope with totals, not indented': `{"time":0,"input_length":1230,"output_length":12,"data":[\n${jsonLines(objects).replace('\n', ',\n')}\n]}`,
      'pages of an answer, one empty': jsonLines([{ data: [objects[0]] }, { data: [] }, { data: [objects[1]] }]),
    }),
  )('%s gives the same requests', async (_, text) =>
    expect(await essentials(text)).toEqual([
      [0, 1200, 5],
      [1500, 30, 7],
    ]),
  );

  test.each([
    ['Title\ntime_s,prompt_tokens,output_tokens\n\n0,12,3\n1,-4,3', /Line 5: the prompt length "-4"/],
    ['time_s,tenant,prompt_tokens,output_tokens\n0,"a\nb",12,3\n1,c,4', /Line 4: it has only 3 of/],
    ['time_s,prompt_tokens,output_tokens\n0,1,200,3', /Line 2: it has 4 cells/],
    ['time_s,prompt_tokens\n0,12', /output length. Its columns are: time_s, prompt_tokens. Give --column output=/],
    ['{"timestamp":0,"input_length":1,"output_length":1}\n{"timestamp":0,', /Line 2: .*not a whole JSON object/],
    [dated('2026-01-01 10:00', '2026-02-30 10:00'), /Line 3: .*does not exist/],
    [dated('01/02/2026 10:00', '02/02/2026 10:00'), /Line 3: .*day first or month first/],
    ['time_s,prompt_tokens,output_tokens\n0,1,1\n#REF!,1,1', /Line 3: the time/],
    [dated('46106.41666', '46106.5'), /a spreadsheet’s date/],
    [dated('0', '5'), /Line 3: .*no unit. Give --time-unit/],
    ['time_s,prompt_tokens,output_tokens\n', /no requests/],
    ['{"timestamp":1.5,"input_length":1,"output_length":1}', /no unit/],
    ['time_s,prompt_tokens,output_tokens\n0,12.000,3', /Line 2: .* is 12 if .* 12000 if .*--decimal/],
    ['time_s,prompt_tokens,output_tokens,text\n0,1,1,"a\n1,9000,1,b"', /Line 2: a quote is not closed/],
    ['Export\nwhen;in;out\n0;1;1', /Its columns are: when, in, out. Give --column time=PATH, or --rate/],
    ['{"page":1,"calls":[{"when":0,"size":{"in":1}}]}', /Its columns are: when, size.in\./],
    [`{"data":[\n${JSON.stringify(objects[0])},\n7]}`, /Line 3: this is not a JSON object/],
    [JSON.stringify({ first: objects[0], second: objects[1] }), /"first.input_length" or "second.input_length"/],
    ['start_time,input_tokens,output_tokens,num_model_requests\n1767261600,900,20,3', /adds up 3 requests/],
    [Buffer.from([0x1f, 0x8b, 8, 0]), /compressed/],
  ])('a bad trace is refused with its cause: %#', (text, message) => expect(readTrace(text)).rejects.toThrow(message));
});

describe('times', () => {
  test.each([
    ['a unit in the header outranks the look of a Unix time', timed('time_ms', [1767261600, 1767261609]), {}, 9],
    ['a plural is no unit', timed('timestamps', [1767261600000, 1767261609000]), {}, 9_000],
    ['µs are not seconds', timed('Time (µs)', [0, 9000]), {}, 9],
    ['a unit that was chosen outranks the header', timed('time_ms', [0, 9]), { timeUnit: 's' }, 9_000],
    ['any column’s name may give the unit', timed('sentMillis', [0, 9]), { columns: { time: 'sentMillis' } }, 9],
    ['another cell shows the comma to be decimal', timed('time_s', ['0,5', '9,500']), {}, 9_000],
    ['another cell shows the comma to group', timed('time_ms', ['9,000', '1,009,000']), {}, 1_000_000],
    ['three decimals of a second are decimals', timed('time_s', [0, '9.125']), {}, 9_125],
    ['the mark was chosen', timed('time_ms', [0, '9.000'], ';'), { decimal: 'comma' }, 9_000],
    ['day first', timed('time', ['01/02/2026 10:00', '02/02/2026 10:00']), { dates: 'day-first' }, 86_400_000],
  ])('%s', async (_, text, choices, gapMs) => expect(await column('at', text, choices)).toEqual([0, gapMs]));

  test.each([timed('time_s', [0, '9.000'], ';'), timed('time_ms', [400, '9.000'])])(
    'a point that may group digits is asked about: %#',
    (text) => expect(readTrace(text)).rejects.toThrow(/Line 3: .*--decimal/),
  );
});

describe('chosen columns', () => {
  const rows = jsonLines([
    { sent: 0, size: { fresh: 10, reused: 90, out: 5 }, who: '{"firm":"acme"}', user: 'ann' },
    { sent: 2, size: { fresh: 30, out: 7 }, who: '{"firm":"birch"}', user: 'ann' },
  ]);
  const columns = { time: 'sent', prompt: 'size.fresh + size.reused', output: 'OUT', tenant: 'who.firm' };

  test('may be paths, sums, and JSON inside a text', async () =>
    expect((await readTrace(rows, { columns, timeUnit: 's' })).requests).toMatchObject([
      { at: 0, promptTokens: 100, maxTokens: 5, tenant: 'acme' },
      { at: 2000, promptTokens: 30, maxTokens: 7, tenant: 'birch' },
    ]));

  test('a misspelt term is refused, and not counted as 0', () =>
    expect(readTrace(rows, { columns: { ...columns, prompt: 'fresh+reusd' }, timeUnit: 's' })).rejects.toThrow(
      /no column "reusd" for the prompt. Its columns are: sent, size.fresh, size.reused/,
    ));

  test('an empty path leaves a column unread', async () =>
    expect((await readTrace(rows, { columns: { ...columns, tenant: '' }, rate: 1 })).tenantsInvented).toBe(true));
});

describe('cached tokens', () => {
  const usage = (counts) => JSON.stringify({ created: 1767261600, usage: { output_tokens: 20, ...counts } });
  const ambiguous = usage({ input_tokens: 900, cache_read_tokens: 100 });
  const writes = { cache_creation_input_tokens: 50, cache_creation: { ephemeral_5m_input_tokens: 50 } };

  test.each([
    ['Anthropic', { input_tokens: 900, cache_read_input_tokens: 100, ...writes }, 1050],
    ['OpenAI’s chat', { prompt_tokens: 900, prompt_tokens_details: { cached_tokens: 100 } }, 900],
    ['OpenAI’s responses', { input_tokens: 900, input_tokens_details: { cached_tokens: 100 } }, 900],
    ['SGLang', { prompt_tokens: 900, cached_tokens: 100 }, 900],
    ['OpenTelemetry', { 'gen_ai.usage.cache_read.input_tokens': 100, 'gen_ai.usage.input_tokens': 900 }, 900],
    ['more cached than sent', { prompt_tokens: 90, cached_tokens: 100 }, 190],
    ['a total that has them', { prompt_tokens: 900, cached_tokens: 100, total_tokens: 1020 }, 1000],
    ['a total that lacks them', { input_tokens: 900, cache_read_tokens: 100, total_tokens: 920 }, 900],
    ['writes by lifetime', { input_tokens: 9, cache_write_5m_tokens: 100, cache_write_1h_tokens: 200 }, 309],
    ['none cached', { input_tokens: 900, cache_read_tokens: 0 }, 900],
  ])('%s', async (_, counts, tokens) => expect(await column('promptTokens', usage(counts))).toEqual([tokens]));

  test('where nothing shows which, it asks, and either flag settles it', async () => {
    await expect(readTrace(ambiguous)).rejects.toThrow(/may or may not include "usage.cache_read_tokens".*--cached/);
    const answers = [
      { cached: 'included' },
      { cached: 'apart' },
      { columns: { prompt: 'input_tokens' } },
      { columns: { prompt: 'input_tokens+cache_read_tokens' }, cached: 'apart' },
    ];
    const lengths = await Promise.all(answers.map((choices) => column('promptTokens', ambiguous, choices)));
    expect(lengths.flat()).toEqual([900, 1000, 900, 1000]);
  });

  test('a chosen column that plainly leaves them out is a doubt', async () => {
    const { files } = await readTrace(caseFile('cached-tokens-apart.csv'), { columns: { prompt: 'input_tokens' } });
    expect(files[0].doubts.join()).toContain('leaves out cache_read_tokens');
  });
});

describe('exports', () => {
  const attributes = (values) => Object.entries(values).map(([key, value]) => ({ key, value: { stringValue: value } }));
  const span = (spanId, values) => ({
    spanId,
    startTimeUnixNano: '1788256800000000000',
    attributes: attributes(values),
  });
  const usage = { 'gen_ai.usage.prompt_tokens': '900', 'gen_ai.usage.completion_tokens': '20' };
  const batch = (tenant, spans) => ({
    resourceSpans: [{ resource: { attributes: attributes({ 'tenant.id': tenant }) }, scopeSpans: [{ spans }] }],
  });

  test('spans take their resource’s tenant, and those with no lengths are accounted for', async () => {
    const { requests, files } = await readTrace(
      jsonLines([
        batch('acme', [span('a', { 'http.route': '/' }), span('b', usage)]),
        batch('birch', [span('c', { 'db.system': 'redis' }), span('d', { 'gen_ai.operation.name': 'execute_tool' })]),
        batch('cedar', [span('e', { 'gen_ai.operation.name': 'chat' }), span('f', usage)]),
      ]),
    );
    expect(requests).toMatchObject([
      { id: 'b', tenant: 'acme', line: 1 },
      { id: 'f', tenant: 'cedar', line: 3 },
    ]);
    expect(files[0]).toMatchObject({
      rowsLeftOut: 1,
      notes: ['3 spans passed over, with no call to a model (lines 1, 2).'],
      doubts: [expect.stringMatching(/^1 row with no prompt length left out.*line 3/)],
    });
  });

  const tags = Object.entries(usage).map(([key, value]) => ({ key, type: 'int64', value }));
  test.each([
    [
      'the Python SDK’s',
      JSON.stringify({ context: { span_id: 'a' }, start_time: '2026-09-01T10:00:00Z', attributes: usage }),
    ],
    ['Jaeger’s', JSON.stringify({ data: [{ spans: [{ spanID: 'a', startTime: 1788256800000000, tags }] }] })],
    [
      'a table’s',
      `Timestamp,SpanId,SpanAttributes\n2026-09-01 10:00:00,a,"${JSON.stringify(usage).replaceAll('"', '""')}"`,
    ],
    ['underscored', 'span_id,start_time,gen_ai_usage_input_tokens,gen_ai_usage_output_tokens\na,1788256800,900,20'],
  ])('%s spans are read', async (_, text) =>
    expect((await readTrace(text)).requests).toMatchObject([{ id: 'a', promptTokens: 900, maxTokens: 20 }]),
  );

  test('a LiteLLM key with no team stands for its user, or else for itself', async () => {
    const [row] = JSON.parse(caseFile('litellm-spend.json'));
    const data = [row, { ...row, team_id: '', user: 'ann' }, { ...row, api_key: 'a1'.repeat(32), team_id: null }];
    expect(await column('tenant', JSON.stringify({ data, total: 3 }))).toEqual(['acme', 'ann', 'a1'.repeat(32)]);
  });

  test('rows inside an envelope keep their own lines', async () =>
    expect((await column('line', caseFile('cloudflare-gateway.json'))).slice(0, 2)).toEqual([4, 15]));

  test('ids too long for a number stay apart', async () => {
    const row = (last) => `{"time_s":0,"prompt_tokens":1,"output_tokens":1,"user_id":900719925474099300${last}}`;
    expect((await readTrace(`${row(1)}\n${row(2)}`)).tenants).toBe(2);
  });

  test.each([
    ['an empty length', 'time_s,prompt_tokens,output_tokens\n0,1,1\n1,,1', /no prompt length.*line 3/],
    ['a row above the header', '0,9000,1\ntime_s,prompt_tokens,output_tokens\n1,1,1', /above the header.*line 1/],
    ['a list that is cut off', '[{"time_s":0,"prompt_tokens":1,"output_tokens":1},', /cut off/],
  ])('%s is a doubt', async (_, text, doubt) => expect((await readTrace(text)).files[0].doubts.join()).toMatch(doubt));
});

describe('several files', () => {
  test('are merged by time, whatever their formats', async () => {
    const unix = '{"ts":1767261601,"tokens_in":7,"tokens_out":1,"tenant":"acme"}';
    const { requests } = await readTrace([timed('time', ['2026-01-01T10:00:00Z', '2026-01-01T10:00:02Z']), unix]);
    expect(requests.map(({ file, at, tenant }) => [file, at, tenant])).toEqual([
      [0, 0, '(no tenant)'],
      [1, 1000, 'acme'],
      [0, 2000, '(no tenant)'],
    ]);
  });

  test.each([
    [[timed('time_s', [0]), timed('time', ['2026-01-01 10:00'])], /not on one clock: b, line 2 has a date/],
    [[timed('time', ['01/02/2026 10:00']), timed('time', ['02/02/2026 10:00'])], /^a: Line 2: .*day first/],
    [[timed('time_s', [0]), timed('time_s', ['x'])], /^b: Line 2/],
  ])('are refused by name: %#', (files, message) => expect(readTrace(files)).rejects.toThrow(message));
});

describe('encodings', () => {
  const table = (names) =>
    ['time_s,prompt_tokens,output_tokens,tenant', ...names.map((name) => `0,1,1,${name}`)].join('\r\n');
  const windows = (text) => Buffer.from(text.replace('’', '\x92').replace('Š', '\x8a'), 'latin1');
  const utf16 = (text) => Buffer.from(`\uFEFF${text}`, 'utf16le');

  test.each([
    [['Müller', 'Möller']],
    [['l’café', 'Crème', 'Škoda', 'São João', 'Ørsted']],
    [[...Array(9_000).fill('plain'), 'café']],
  ])('Excel’s encodings give the names that UTF-8 does: %#', async (names) => {
    for (const save of [Buffer.from, windows, utf16, (text) => utf16(text).swap16()])
      expect(await column('tenant', save(table(names)))).toEqual(names);
  });

  test('any other is named by the user', async () =>
    expect(await column('tenant', windows(table(['\xc8\xe2\xe0\xed'])), { encoding: 'windows-1251' })).toEqual([
      'Иван',
    ]));
});
