import type { RunResult } from '../audit/results';
import { remembered } from '../base/collections';
import type { WithModel } from '../run/scenario';
import { type BackendChoice, type Runner, runnerFor } from './backends';
import type { RunOptions, Scenario } from './contract';
import { loadPlan } from './models/open';
import type { ReportProgress } from './progress';

/** A suite of tests may run hundreds of scenarios, and needs only one GPU device. */
const runners = new Map<BackendChoice, Runner>();

export async function runLanes(
  scenario: Scenario,
  options: RunOptions,
  progress: ReportProgress,
): Promise<{ plan: WithModel; run: RunResult }> {
  const { backend = 'auto' } = options;
  const plan = await loadPlan(scenario, options, progress);
  return { plan, run: await remembered(runners, backend, () => runnerFor(backend))(plan, progress) };
}
