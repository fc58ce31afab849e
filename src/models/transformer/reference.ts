import { PageTable } from '../../protocol/page-table';
import type { CpuTransformer } from './cpu';
import { CpuPool } from './cpu-pool';
import { argmax, MOST_POOL_TOKENS, passesOf } from './passes';
import type { Shape } from './shape';
import { slotNumbers } from './shape';

/** Back ends round differently, by up to about a tenth of this, so either may win a closer race. */
const TIE = 1e-3;

/** Whether each token of the reply is the best after those before it. It runs once over one unbroken, empty cache. */
export function isDenseAnswer(
  cpu: CpuTransformer,
  shape: Shape,
  prompt: ArrayLike<number>,
  reply: readonly number[],
  adapter?: string,
): boolean {
  const tokens = [...Array.from(prompt), ...reply.slice(0, -1)];
  const planeBytes = 4 * slotNumbers(shape) * tokens.length;
  const pool = new CpuPool(shape, shape.layers * planeBytes);
  const planes = Array.from({ length: shape.layers }, (_, layer) => pool.bytes.byteOffset + layer * planeBytes);
  const memory = { pool, pageTokens: MOST_POOL_TOKENS, planes };
  const sequences = [{ table: PageTable.of([[0, 1]]), position: 0, tokens, adapter }];
  let checked = 0;
  for (const pass of passesOf({ sequences, output: 'none' }, memory.pageTokens)) {
    for (const token of pass) token.predicts = token.position >= prompt.length - 1;
    for (const { logits } of cpu.run(pass, memory, false)) {
      const lead = (logits[argmax(logits)] as number) - (logits[reply[checked++] as number] as number);
      if (!(lead <= TIE)) return false;
    }
  }
  return true;
}
