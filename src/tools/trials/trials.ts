// Runs a scenario again and again with other traffic, so that one chosen example is not taken for the rule.

import { endedBadly } from '../../audit/report';
import type { RequestResult, RunResult } from '../../audit/results';
import { inputError } from '../../base/errors';
import { seededRandom } from '../../base/random';
import { required } from '../../base/required';
import type { Model } from '../../models/model';
import { isHarm, type Verdict } from '../../protocol/verdicts';
import type { Runnable } from '../../run/scenario';
import { modelOf, replan } from '../../run/scenario';
import { LIMITS } from '../../scenario/limits';
import { inventMessage } from '../../scenario/messages';
import type { Scenario } from '../../scenario/types';

export const MOST_TRIALS = 10_000;
/** Keeps the trials' random streams apart from those of requests and traffic. */
const FIRST_STREAM = 1 << 21;

export interface LaneTally {
  name: string;
  /** These three were all computed over another tenant's slots. */
  quoted: number;
  exposedWithoutQuote: number;
  empty: number;
  /** The other replies, by verdict. */
  notExposed: Partial<Record<Verdict, number>>;
  /** Trials that did harm, in a lane that expects none to this request. */
  findings: number;
  replies: RequestResult[];
}

export interface Tally extends Omit<RunResult, 'lanes'> {
  trials: number;
  seed: number;
  /** The id of the request that is counted. */
  request: string;
  lanes: LaneTally[];
}

/** The last request stays as it is. Every other keeps its tenant, timing, faults and padding, and gets a new message. */
function drawTrial(scenario: Scenario, trial: number): Scenario {
  const random = seededRandom(scenario.seed, FIRST_STREAM + trial);
  const seed = random(LIMITS.seed);
  const requests = scenario.requests.map((request, index) =>
    index === scenario.requests.length - 1 ? request : { ...request, prompt: inventMessage(random) },
  );
  return { ...scenario, seed, requests };
}

export async function runTrials(
  plan: Runnable,
  trials: number,
  run: (plan: Runnable, trial: number) => Promise<RunResult>,
): Promise<Tally> {
  const model = modelOf(plan);
  if (!model.trained)
    throw inputError(
      'needs a trained model, as the copy model quotes by construction. Try it on real-leak.',
      '--trials',
    );
  if (plan.requests.length < 2)
    throw inputError('has no other traffic to draw: the scenario has one request.', '--trials');
  const replies = plan.scenario.lanes.map((): RequestResult[] => []);
  let latest: RunResult | undefined;
  for (let trial = 0; trial < trials; trial++) {
    const drawn = replan(plan, drawTrial(plan.scenario, trial));
    latest = await run(
      { ...drawn, model: checkingOnly(model, required(drawn.requests.at(-1), 'request').tokens) },
      trial,
    );
    for (const [index, lane] of latest.lanes.entries()) replies[index]?.push(required(lane.requests.at(-1), 'request'));
  }
  const { lanes, ...heading } = required(latest, 'trial');
  return {
    ...heading,
    trials,
    seed: plan.scenario.seed,
    request: required(plan.requests.at(-1), 'request').id,
    lanes: lanes.map(({ name }, index) => tallyLane(name, replies[index] ?? [])),
  };
}

/** Only the counted request's verdict is kept, so no other needs the reference, which would take a third of the time. */
function checkingOnly(model: Model, counted: ArrayLike<number>): Model {
  return {
    ...model,
    checkFits: model.checkFits?.bind(model),
    prepare: model.prepare?.bind(model),
    forward: model.forward.bind(model),
    isHealthyReply: (prompt, ...rest) => prompt !== counted || model.isHealthyReply(prompt, ...rest),
  };
}

function tallyLane(name: string, replies: RequestResult[]): LaneTally {
  const tally: LaneTally = { name, quoted: 0, exposedWithoutQuote: 0, empty: 0, notExposed: {}, findings: 0, replies };
  for (const request of replies) {
    const { verdict, expected, pieces } = request;
    if (verdict === 'leaked') tally.quoted++;
    else if (verdict !== 'exposed') tally.notExposed[verdict] = (tally.notExposed[verdict] ?? 0) + 1;
    else if (pieces.join('').trim() === '') tally.empty++;
    else tally.exposedWithoutQuote++;
    if (endedBadly(request) && !(expected && isHarm(expected))) tally.findings++;
  }
  return tally;
}
