import { describe, expect, test } from 'vitest';
import { readTraffic } from '../../../src/tools/replay/traffic';

const read = (text, options) => readTraffic(new TextEncoder().encode(text), options);
const essentials = (text, options) =>
  read(text, options).requests.map(({ at, promptTokens, maxTokens }) => [at, promptTokens, maxTokens]);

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
    }),
  )('%s gives the same requests', (_, text) =>
    expect(essentials(text)).toEqual([
      [0, 1200, 5],
      [1500, 30, 7],
    ]),
  );

  test.each([
    ['Title\ntime_s,prompt_tokens,output_tokens\n\n0,12,3\n1,-4,3', /Line 5: the prompt length "-4"/],
    ['time_s,tenant,prompt_tokens,output_tokens\n0,"a\nb",12,3\n1,,4,3', /Line 4: the tenant is missing/],
    ['time_s,prompt_tokens,output_tokens\n0,1,200,3', /Line 2: it has 4 cells/],
    ['time_s,prompt_tokens\n0,12', /Line 1: .*no column for output length/],
    ['{"timestamp":0,"input_length":1,"output_length":1}\n{"timestamp":0,', /Line 2: .*not a whole JSON object/],
    [dated('2026-01-01 10:00', '2026-02-30 10:00'), /Line 3: .*does not exist/],
    [dated('01/02/2026 10:00', '02/02/2026 10:00'), /Line 3: .*day first or month first/],
    ['time_s,prompt_tokens,output_tokens\n0,1,1\n#REF!,1,1', /Line 3: the time/],
    [dated('0', '5'), /Line 2: .*no unit/],
    ['time_s,prompt_tokens,output_tokens\n', /no requests/],
  ])('a bad trace is named by its line: %#', (text, message) => expect(() => read(text)).toThrow(message));
});
