import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { joined, unpacked } from '../../src/base/chunks';
import { kvlab } from '../support/command';

const MIB = 2 ** 20;
const read = async (...chunks) => Buffer.from(await joined(unpacked(chunks, MIB))).toString();
const packed = gzipSync('a line\n'.repeat(9_000));

test('gzip is unpacked however it is cut into chunks, and other bytes pass through', async () => {
  expect(await read(packed.subarray(0, 20), packed.subarray(20))).toBe('a line\n'.repeat(9_000));
  expect(await read(gzipSync('one '), gzipSync('two'))).toBe('one two');
  expect(await read(Buffer.from('one '), Buffer.from('two'))).toBe('one two');
});

test.each([
  ['cut off', packed.subarray(0, -20), 'cannot be unpacked'],
  ['damaged', Buffer.concat([packed.subarray(0, -8), Buffer.alloc(4), packed.subarray(-4)]), 'cannot be unpacked'],
  ['too large once unpacked', gzipSync(Buffer.alloc(MIB + 1)), 'Unpacked, the file is over the limit of 1 MiB'],
])('gzip that is %s is refused', (_, bytes, message) => expect(read(bytes)).rejects.toThrow(message));

test.each([
  'check p0.log.gz d0.log.gz --engine-version 0.5.15',
  'replay usage.jsonl.gz --context 131072 --prefill-pool 60000 --decode-pool 140000',
])('%s finds the risk', async (command) => {
  const args = command
    .split(' ')
    .map((word) => (word.endsWith('.gz') ? `${process.cwd()}/test/cases/gzip/${word}` : word));
  expect((await kvlab(args)).code).toBe(1);
});
