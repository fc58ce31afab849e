// An adapter stands for a fine-tune, such as a LoRA: a seeded change to a model's weights, which follows from its name.
import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { type Random, seededRandom } from '../base/random';

export function adapterRandom(adapter: string): Random {
  return seededRandom(new DataView(sha256(utf8ToBytes(adapter)).buffer).getUint32(0), 0);
}
