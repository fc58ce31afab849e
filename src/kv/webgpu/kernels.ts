import pick from '../../../shaders/copy/pick.wgsl?raw';
import score from '../../../shaders/copy/score.wgsl?raw';
import write from '../../../shaders/copy/write.wgsl?raw';
import checksum from '../../../shaders/kv/checksum.wgsl?raw';
import clear from '../../../shaders/kv/clear.wgsl?raw';
import common from '../../../shaders/kv/common.wgsl?raw';
import copy from '../../../shaders/kv/copy.wgsl?raw';
import stamp from '../../../shaders/kv/stamp.wgsl?raw';
import verify from '../../../shaders/kv/verify.wgsl?raw';
import { KEY_ROWS, MAX_SCORE, ROW_WEIGHTS, SCRAMBLE, START_TOKEN, UNSCRAMBLE } from '../../models/copy/constants';
import { ADLER_MODULUS } from '../marks';

const SOURCES = { checksum, clear, copy, pick, score, stamp, verify, write };
export type Kernels = Record<keyof typeof SOURCES, GPUComputePipeline>;

/** Threads in a workgroup, as in common.wgsl. */
export const GROUP_SIZE = 64;

/** Slots that one thread scores: enough to repay loading the query, and no more than a word has bits. */
export function stripTokens(pageTokens: number): number {
  return Math.min(pageTokens, 32);
}

/** The page size is compiled in, which turns its divisions into shifts. */
export async function compileKernels(device: GPUDevice, pageTokens: number): Promise<Kernels> {
  const constants = `
    const PAGE_TOKENS = ${pageTokens}u;
    const STRIP_TOKENS = ${stripTokens(pageTokens)}u;
    const KEY_ROWS = ${KEY_ROWS}u;
    const WEIGHTS = vec4<i32>(${ROW_WEIGHTS.join(', ')});
    const MAX_SCORE = ${MAX_SCORE}i;
    const START_TOKEN = ${START_TOKEN}u;
    const ADLER_MODULUS = ${ADLER_MODULUS}u;
    const SCRAMBLE = ${SCRAMBLE}u;
    const UNSCRAMBLE = ${UNSCRAMBLE}u;
  `;
  const pipelines = Object.entries(SOURCES).map(async ([label, source]) => {
    const module = device.createShaderModule({ label, code: constants + common + source });
    return [label, await device.createComputePipelineAsync({ label, layout: 'auto', compute: { module } })];
  });
  return Object.fromEntries(await Promise.all(pipelines));
}
