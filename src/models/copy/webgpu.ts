import argmaxSource from '../../../shaders/copy/argmax.wgsl?raw';
import attentionScoresSource from '../../../shaders/copy/attention-scores.wgsl?raw';
import codes from '../../../shaders/copy/codes.wgsl?raw';
import writeKvSource from '../../../shaders/copy/write-kv.wgsl?raw';
import { declareConstants, defineKernel, GROUP_SIZE, groupsFor, groupsToStride } from '../../kv/webgpu/kernels';
import { type Dispatch, independentGroups } from '../../kv/webgpu/queue';
import type { GpuStore } from '../../kv/webgpu/store';
import type { PageRange } from '../../protocol/pages';
import type { PoolId } from '../../protocol/workers';
import type { ForwardBatch, Prediction, Sequence } from '../model';
import {
  KEY_PLANE,
  KEY_ROWS,
  MAX_SCORE,
  NO_CURSOR,
  ROW_WEIGHTS,
  SCRAMBLE,
  START_TOKEN,
  UNSCRAMBLE,
  VALUE_PLANE,
} from './circuit';

/** A team's rows of 16 bytes make one cache line: a GPU's, or for a software adapter, a CPU's. */
const TEAM_SIZES = { hardware: 8, software: 4 };
/** Slots that one thread scores: enough to repay loading the query, and no more than a word has bits. */
const MOST_TURNS = 32;
/** A rank's low bits, as attention-scores.wgsl packs it. */
const OFFSET_BITS = 13;
const OFFSET_MASK = 2 ** OFFSET_BITS - 1;

const [NEWEST_WEIGHT, SECOND_WEIGHT, THIRD_WEIGHT, OLDEST_WEIGHT] = ROW_WEIGHTS;
const PRELUDE =
  declareConstants({ NEWEST_WEIGHT, SECOND_WEIGHT, THIRD_WEIGHT, OLDEST_WEIGHT, MAX_SCORE }) +
  declareConstants({ KEY_ROWS, START_TOKEN, SCRAMBLE, UNSCRAMBLE, OFFSET_MASK }) +
  codes;
const PLANES = [KEY_PLANE, VALUE_PLANE];
const writeKvKernel = defineKernel<'PAGE_TOKENS'>('write-kv', PRELUDE + writeKvSource, ['write', 'write']);
const attentionScoresKernel = defineKernel<'PAGE_TOKENS' | 'BUCKET_TOKENS' | 'TURNS' | 'TEAM_SIZE'>(
  'attention-scores',
  PRELUDE + attentionScoresSource,
  ['read', 'read'],
);
const argmaxKernel = defineKernel<'PAGE_TOKENS' | 'BUCKET_TOKENS'>('argmax', PRELUDE + argmaxSource, ['read']);

type Sized = Sequence & { length: number };

export async function forwardOnGpu(
  store: GpuStore,
  pool: PoolId,
  { sequences, output }: ForwardBatch,
): Promise<Prediction[]> {
  const sized = sequences.map((sequence) => ({ ...sequence, length: sequence.position + sequence.tokens.length }));
  writeKv(
    store,
    pool,
    sized.filter(({ tokens }) => tokens.length > 0),
  );
  return output === 'none' ? [] : attentionOnGpu(store, pool, sized, output === 'explained');
}

function writeKv(store: GpuStore, pool: PoolId, sequences: readonly Sized[]): void {
  const { pageTokens } = store.layout;
  const pagesOf = ({ table, position, length }: Sized): PageRange[] =>
    table.pagesUnder(Math.max(0, position - KEY_ROWS), length, pageTokens);
  for (const group of independentGroups(sequences, pagesOf)) {
    const starts = store.placeTables(pool, group, pageTokens);
    const job = group.flatMap(({ position, tokens }, index) => [
      position,
      tokens.length,
      starts[index] as number,
      tokens,
    ]);
    const kernel = store.bind(
      writeKvKernel({ PAGE_TOKENS: pageTokens }),
      PLANES.map((name) => [pool, name]),
    );
    store.queue.run(job, [{ kernel, groups: groupsToStride(group.map(({ tokens }) => tokens.length)) }]);
  }
}

/** To explain a token, each page gets a bucket of its own. Otherwise a whole workgroup shares one. */
async function attentionOnGpu(
  store: GpuStore,
  pool: PoolId,
  sequences: readonly Sized[],
  explained: boolean,
): Promise<Prediction[]> {
  const { pageTokens } = store.layout;
  // A team takes at least a page, so the largest pages need a larger one.
  const TEAM_SIZE = Math.max(TEAM_SIZES[store.queue.gpu.isSoftware ? 'software' : 'hardware'], pageTokens / MOST_TURNS);
  const turns = explained ? Math.ceil(pageTokens / TEAM_SIZE) : MOST_TURNS;
  const sizes = { PAGE_TOKENS: pageTokens, BUCKET_TOKENS: explained ? pageTokens : turns * GROUP_SIZE };
  const starts = store.placeTables(pool, sequences, pageTokens);
  let words = 0;
  const places = sequences.map(({ length }) => {
    const place = { start: words, buckets: Math.ceil(length / sizes.BUCKET_TOKENS) };
    words += 2 * place.buckets;
    return place;
  });
  const job = sequences.flatMap(({ length, cursor = NO_CURSOR }, index) => [
    length,
    cursor + 1,
    starts[index] as number,
    places[index]?.start as number,
  ]);
  const threads = sequences.map(({ length }) => Math.ceil(length / (turns * TEAM_SIZE)) * TEAM_SIZE);
  const dispatches: Dispatch[] = [
    {
      kernel: store.bind(
        attentionScoresKernel({ ...sizes, TURNS: turns, TEAM_SIZE }),
        PLANES.map((name) => [pool, name]),
      ),
      groups: groupsFor(threads),
    },
    {
      kernel: store.bind(argmaxKernel(sizes), [[pool, VALUE_PLANE]]),
      groups: groupsFor(places.map(({ buckets }) => buckets)),
    },
  ];
  const results = await store.queue.query(job, dispatches, words);
  return places.map(({ start, buckets }) => {
    const ranks = results.subarray(start, start + buckets);
    // A tie goes to the earlier bucket.
    const best = ranks.reduce(
      (leader, rank, bucket) => (rank >>> OFFSET_BITS > (ranks[leader] as number) >>> OFFSET_BITS ? bucket : leader),
      0,
    );
    const position = best * sizes.BUCKET_TOKENS + OFFSET_MASK - ((ranks[best] as number) & OFFSET_MASK);
    const pageScores = explained
      ? Int32Array.from(ranks, (rank) => (rank >>> (OFFSET_BITS + 1)) - MAX_SCORE)
      : undefined;
    return { token: results[start + buckets + best] as number, position, cursor: position, pageScores };
  });
}
