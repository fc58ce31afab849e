import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import type { Sample, TraceStep } from '../protocol/events';

/** SHA-256 of a lane's events and tokens. */
export class Digest {
  private readonly hash = sha256.create();

  constructor(private readonly trained: boolean) {}

  add(step: TraceStep): void {
    this.hash.update(utf8ToBytes(JSON.stringify(step, this.trained ? withoutRounding : undefined)));
  }

  read(): string {
    return bytesToHex(this.hash.digest());
  }
}

/** Leaves out what depends on the last bits of a trained model's numbers, so that back ends agree where their tokens do. */
function withoutRounding(key: string, value: unknown): unknown {
  if (key === 'checksum') return undefined;
  return key === 'samples' ? (value as Sample[]).map(({ request, token }) => ({ request, token })) : value;
}
