import credit from '../../../shaders/transformer/credit.wgsl?raw';
import gate from '../../../shaders/transformer/gate.wgsl?raw';
import mix from '../../../shaders/transformer/mix.wgsl?raw';
import normalise from '../../../shaders/transformer/normalise.wgsl?raw';
import parts from '../../../shaders/transformer/parts.wgsl?raw';
import pass from '../../../shaders/transformer/pass.wgsl?raw';
import pick from '../../../shaders/transformer/pick.wgsl?raw';
import score from '../../../shaders/transformer/score.wgsl?raw';
import soften from '../../../shaders/transformer/soften.wgsl?raw';
import write from '../../../shaders/transformer/write.wgsl?raw';
import { defineKernel } from '../../kv/webgpu/kernels';

type Parts = 'SLICES' | 'OUTPUTS';
type Attention = 'HEADS' | 'KV_HEADS' | 'HEAD_SIZE' | 'PAGE_TOKENS';

export const KERNELS = {
  normalise: defineKernel<Parts | 'HIDDEN' | 'EPSILON' | 'PREDICTING'>('normalise', pass + normalise, [
    'read',
    'read',
    'write',
    'write',
  ]),
  write: defineKernel<Parts | Attention>('write', pass + parts + write, ['read', 'write', 'write']),
  score: defineKernel<Attention>('score', pass + score, ['read', 'write', 'read']),
  soften: defineKernel<'HEADS'>('soften', pass + soften, ['write']),
  mix: defineKernel<Attention>('mix', pass + mix, ['read', 'write', 'read']),
  credit: defineKernel<'HEADS'>('credit', pass + credit, ['read']),
  gate: defineKernel<Parts | 'INNER'>('gate', parts + gate, ['read', 'write']),
  pick: defineKernel<Parts | 'VOCABULARY' | 'STRETCHES'>('pick', parts + pick, ['read']),
};
