import argmax from '../../../shaders/transformer/argmax.wgsl?raw';
import attentionCredit from '../../../shaders/transformer/attention-credit.wgsl?raw';
import attentionScores from '../../../shaders/transformer/attention-scores.wgsl?raw';
import attentionSoftmax from '../../../shaders/transformer/attention-softmax.wgsl?raw';
import attentionValues from '../../../shaders/transformer/attention-values.wgsl?raw';
import parts from '../../../shaders/transformer/parts.wgsl?raw';
import pass from '../../../shaders/transformer/pass.wgsl?raw';
import rmsnorm from '../../../shaders/transformer/rmsnorm.wgsl?raw';
import ropeWriteKv from '../../../shaders/transformer/rope-write-kv.wgsl?raw';
import swiglu from '../../../shaders/transformer/swiglu.wgsl?raw';
import { defineKernel } from '../../kv/webgpu/kernels';

type Parts = 'SLICES' | 'OUTPUTS';
type Attention = 'HEADS' | 'KV_HEADS' | 'HEAD_SIZE' | 'PAGE_TOKENS';

export const KERNELS = {
  rmsnorm: defineKernel<Parts | 'HIDDEN' | 'EPSILON' | 'PREDICTING'>('rmsnorm', pass + rmsnorm, [
    'read',
    'read',
    'write',
    'write',
  ]),
  ropeWriteKv: defineKernel<Parts | Attention>('rope-write-kv', pass + parts + ropeWriteKv, ['read', 'write', 'write']),
  attentionScores: defineKernel<Attention>('attention-scores', pass + attentionScores, ['read', 'write', 'read']),
  attentionSoftmax: defineKernel<'HEADS'>('attention-softmax', pass + attentionSoftmax, ['write']),
  attentionValues: defineKernel<Attention>('attention-values', pass + attentionValues, ['read', 'write', 'read']),
  attentionCredit: defineKernel<'HEADS'>('attention-credit', pass + attentionCredit, ['read']),
  swiglu: defineKernel<Parts | 'INNER'>('swiglu', parts + swiglu, ['read', 'write']),
  argmax: defineKernel<Parts | 'VOCABULARY' | 'STRETCHES'>('argmax', parts + argmax, ['read']),
};
