import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Backend } from '../../kv/store';
import { tokenBytes } from '../../models/copy/tokenizer';
import type { LaneObserver } from '../../run/lane';
import type { RunProgress } from '../../run/progress';
import { ProgressMeter } from '../../run/progress';
import { runWithFallback } from '../../run/scenario';
import type { Plan } from '../../scenario/types';
import type { LaneRecording, Recording } from './recording';

const MAX_STEPS = 200_000;
const MAX_PAGE_SCORES = 2 ** 23;

/** Runs a plan and keeps its trace. `breathe` is awaited after each step, and throws to cancel. */
export async function recordRun(
  plan: Plan,
  openBackend: () => Promise<Backend>,
  breathe: (progress: () => RunProgress) => void | Promise<void>,
): Promise<Recording> {
  const lanes: LaneRecording[] = [];
  const meter = new ProgressMeter(plan);
  const observe = (index: number): LaneObserver => {
    const lane: LaneRecording = { steps: [], pageScores: new Map() };
    lanes[index] = lane;
    const advance = meter.lane(index);
    let scoresSeen = 0;
    return {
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
  return { plan, result, lanes, vocabulary: vocabularyOf(plan) };
}

/** The model only copies, so the prompts hold every token of every reply. */
function vocabularyOf(plan: Plan): Recording['vocabulary'] {
  const vocabulary: Recording['vocabulary'] = new Map();
  for (const { tokens } of plan.requests) {
    for (const token of tokens) if (!vocabulary.has(token)) vocabulary.set(token, tokenBytes(token));
  }
  return vocabulary;
}
