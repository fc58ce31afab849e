import { count, plural } from '../../base/format';
import type { GpuMeasurement, Measurement } from './measure';

const LABEL_WIDTH = 26;

const rounded = (value: number): string => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });
const row = (label: string, value: string): string => `${label.padEnd(LABEL_WIDTH)}${value}`;
const pace = ({ prefill, decode }: { prefill: number; decode: number }): string =>
  `prefill ${rounded(prefill)} tokens/s, decode ${rounded(decode)} tokens/s`;

export function agrees({ agrees: { copyModel, transformer } }: GpuMeasurement): boolean {
  return copyModel && transformer;
}

/** Plain text, for a user to copy. */
export function describeMeasurement({ layers, contextTokens, cpu, gpu }: Measurement): string {
  return [
    ...(typeof gpu === 'string' ? [row('WebGPU', `not measured: ${gpu}`)] : gpuRows(gpu)),
    row(`CPU, ${plural(cpu.threads, 'thread')}`, pace(cpu)),
    '',
    `The model has SmolLM2-135M’s widths, ${plural(layers, 'layer')} of its 30, and made-up weights.`,
    ...(typeof gpu === 'string' ? [] : [`Attention is one token’s, over ${count(contextTokens)} positions.`]),
  ].join('\n');
}

function gpuRows(gpu: GpuMeasurement): string[] {
  const { read, matvec, attention } = gpu.bytesPerSecond;
  const { copyModel, transformer, largestDifference } = gpu.agrees;
  const rate = (bytes: number): string => `${rounded(bytes / 1e9)} GB/s`;
  const againstRead = (bytes: number): string =>
    `${rate(bytes)}, ${Math.round((100 * bytes) / read)}% of the rate of reading`;
  const differing = [!copyModel && 'the copy model', !transformer && 'the transformer'].filter(Boolean).join(' and ');
  const within = largestDifference.toExponential(0);
  return [
    row('Adapter', gpu.adapter),
    row(
      'Results equal the CPU’s',
      agrees(gpu) ? `yes (keys and values within ${within})` : `NO, for ${differing} (${within})`,
    ),
    row('Reading memory', rate(read)),
    row('Attention', againstRead(attention)),
    row('Matrix product, decode', againstRead(matvec)),
    row('Matrix product, prefill', `${rounded(gpu.matmulFlops / 1e9)} GFLOP/s`),
    row('WebGPU', pace(gpu)),
  ];
}
