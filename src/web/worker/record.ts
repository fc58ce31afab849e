import type { RunResult } from '../../audit/results';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Backend } from '../../kv/store';
import { PLACEHOLDER_TOKEN } from '../../protocol/prompts';
import type { LaneObserver } from '../../run/lane';
import type { RunProgress } from '../../run/progress';
import { ProgressMeter } from '../../run/progress';
import { modelOf, type Runnable, runWithFallback } from '../../run/scenario';
import type { LaneRecording, Recording } from './recording';

const MAX_STEPS = 200_000;
const MAX_PAGE_SCORES = 2 ** 23;

/** Runs a plan and keeps its trace. `breathe` is awaited after each step, and throws to cancel. */
export async function recordRun(
  plan: Runnable,
  openBackend: () => Promise<Backend>,
  breathe: (progress: () => RunProgress) => void | Promise<void>,
  listen?: (lane: number) => Pick<LaneObserver, 'streamOf' | 'onEvent'>,
): Promise<Recording> {
  const lanes: LaneRecording[] = [];
  const meter = new ProgressMeter(plan);
  const observe = (index: number): LaneObserver => {
    const lane: LaneRecording = { steps: [], pageScores: new Map() };
    lanes[index] = lane;
    const advance = meter.lane(index);
    let scoresSeen = 0;
    return {
      ...listen?.(index),
      onPageScores(request, pageScores) {
        scoresSeen += pageScores.length;
        if (scoresSeen > MAX_PAGE_SCORES) return;
        const scores = lane.pageScores.get(request) ?? [];
        lane.pageScores.set(request, scores);
        scores.push(pageScores);
      },
      onStep(step) {
        if (lane.steps.push(step) > MAX_STEPS) {
          throw inputError(`The page keeps ${count(MAX_STEPS)} steps a lane, and this takes more. Use kvlab run.`);
        }
        advance(step);
        return breathe(() => meter.read());
      },
    };
  };
  const result = await runWithFallback(plan, openBackend, observe);
  const { scenario, requests } = plan;
  return { plan: { scenario, requests }, result, lanes, vocabulary: vocabularyOf(plan, result) };
}

function vocabularyOf(plan: Runnable, { lanes }: RunResult): Recording['vocabulary'] {
  const { bytesOf } = modelOf(plan).tokenizer;
  const replies = lanes.flatMap((lane) => lane.requests).map(({ tokens }) => tokens.map(({ token }) => token));
  const vocabulary: Recording['vocabulary'] = new Map();
  for (const tokens of [[PLACEHOLDER_TOKEN], ...plan.requests.map((request) => request.tokens), ...replies]) {
    for (const token of tokens) if (!vocabulary.has(token)) vocabulary.set(token, bytesOf(token));
  }
  return vocabulary;
}
