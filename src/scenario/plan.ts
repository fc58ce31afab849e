import { sum } from '../base/collections';
import { InputError, inputError, type Problem, underField } from '../base/errors';
import { count, plural, quote } from '../base/format';
import { seededRandom } from '../base/random';
import { required } from '../base/required';
import { copyTokenizer } from '../models/copy/tokenizer';
import type { Tokenizer } from '../models/tokenizer';
import { poolsOf, workersOf } from '../protocol/fleet';
import { isTrained } from '../protocol/models';
import { ROLES } from '../protocol/workers';
import { checkAgainst, checkVersion, suggest } from './fields';
import { deploymentOf } from './lanes';
import { LIMITS, SCENARIO_VERSION } from './limits';
import { framePrompt, padMessage } from './prompt';
import { scenarioSchema } from './schema';
import { generateTraffic, trafficId } from './traffic';
import type { Plan, PlannedRequest, Scenario } from './types';

/** Checks a scenario for the copy model and works out its requests. Throws an `InputError` that names each bad field. */
export function planScenario(value: unknown): Plan {
  const scenario = checkScenario(value);
  if (isTrained(scenario.model)) throw inputError('must be "copy" here: this runs offline.', 'model');
  return planWith(scenario, copyTokenizer);
}

/** All the checks that need no tokenizer. */
export function checkScenario(value: unknown): Scenario {
  checkVersion(value, SCENARIO_VERSION);
  const scenario = checkAgainst(scenarioSchema, value);
  throwAny([
    ...sizeProblems(scenario),
    ...repeats(
      scenario.lanes.map((lane) => lane.name),
      'lanes',
      'name',
    ),
  ]);
  const generated = Array.from({ length: scenario.traffic?.count ?? 0 }, (_, index) => trafficId(index));
  const ids = [...generated, ...scenario.requests.map((request) => request.id)];
  throwAny([...repeats(ids, 'requests', 'id', generated.length)]);
  throwAny([...expectationProblems(scenario, ids)]);
  return scenario;
}

export function planWith(scenario: Scenario, tokenizer: Tokenizer): Plan {
  const traffic = scenario.traffic ? generateTraffic(scenario.traffic, scenario.seed, tokenizer) : [];
  return { scenario, requests: [...traffic, ...planRequests(scenario, traffic, tokenizer)] };
}

function planRequests(scenario: Scenario, traffic: PlannedRequest[], tokenizer: Tokenizer): PlannedRequest[] {
  let totalTokens = traffic.reduce((sum, request) => sum + request.promptTokens, 0);
  return scenario.requests.map(({ prompt, padToTokens, stop, ...request }, index) => {
    const framed = underField(`requests[${index}].prompt`, () => framePrompt(tokenizer, prompt));
    const natural = framed.tokens.length;
    const length = padToTokens ?? natural;
    const fail = (field: string, message: string): InputError => inputError(message, `requests[${index}].${field}`);
    if (natural > LIMITS.promptTokens) {
      throw fail('prompt', `is ${count(natural)} tokens. Shorten it to ${count(LIMITS.promptTokens)}.`);
    }
    if (length === 0) throw fail('prompt', 'is empty, and this model has no start token. Add some text.');
    if (length < natural) {
      throw fail('padToTokens', `is under the prompt's own ${count(natural)} tokens. Raise it or remove it.`);
    }
    if (request.image && request.image.tokens > length) {
      throw fail('image.tokens', `is over the prompt's ${count(length)} tokens. Lower it.`);
    }
    totalTokens += length;
    if (totalTokens > LIMITS.totalPromptTokens) {
      const limit = count(LIMITS.totalPromptTokens);
      throw fail(padToTokens ? 'padToTokens' : 'prompt', `takes the prompts past ${limit} tokens in all. Use fewer.`);
    }
    const built = padMessage(tokenizer, prompt, framed, length, seededRandom(scenario.seed, index));
    return { ...request, stop: [stop ?? []].flat(), ...built };
  });
}

function* sizeProblems(scenario: Scenario): Iterable<Problem> {
  const { traffic, requests, lanes } = scenario;
  if (!traffic && requests.length === 0) yield { field: 'requests', message: 'is empty. Add a request.' };
  if (traffic && traffic.maxTokens < traffic.minTokens) {
    yield { field: 'traffic.maxTokens', message: `is under minTokens. Use ${count(traffic.minTokens)} or more.` };
  }
  if (traffic && traffic.count * traffic.maxTokens > LIMITS.totalPromptTokens) {
    yield { field: 'traffic.count', message: `times maxTokens is over ${count(LIMITS.totalPromptTokens)}. Lower one.` };
  }
  for (const index of lanes.keys()) yield* fleetProblems(scenario, index);
}

/** `generated`: how many values at the front are not in the file's own list. */
function* repeats(values: string[], list: string, field: string, generated = 0): Iterable<Problem> {
  const firstUse = new Map<string, number>();
  for (const [position, value] of values.entries()) {
    const index = position - generated;
    const first = firstUse.get(value);
    if (first === undefined) {
      firstUse.set(value, index);
    } else {
      const owner = first < 0 ? 'the generated traffic' : `${list}[${first}]`;
      yield {
        field: `${list}[${index}].${field}`,
        message: `${quote(value)} is already used by ${owner}. Rename one.`,
      };
    }
  }
}

function* expectationProblems(scenario: Scenario, ids: string[]): Iterable<Problem> {
  const known = new Set(ids);
  for (const [index, lane] of scenario.lanes.entries()) {
    const unknown = Object.keys(lane.expect).filter((id) => !known.has(id));
    for (const id of unknown.slice(0, 3)) {
      yield { field: `lanes[${index}].expect.${id}`, message: `names no request. ${suggest(id, ids)}` };
    }
  }
}

function throwAny(problems: Problem[]): void {
  const byField = new Map(problems.map((problem) => [problem.field, problem]));
  if (byField.size > 0) throw new InputError([...byField.values()].slice(0, 10));
}

function* fleetProblems(scenario: Scenario, laneIndex: number): Iterable<Problem> {
  const lane = required(scenario.lanes[laneIndex], 'lane');
  const deployment = deploymentOf(scenario, lane);
  const { pageTokens } = deployment;
  const place = (overridden: unknown): string => `${overridden ? `lanes[${laneIndex}].` : ''}deployment`;
  const tooSmall = `is less than one page. Use ${pageTokens} or more, or smaller pages.`;
  for (const role of ROLES) {
    const [pool, list, pin] = [`${role}PoolTokens`, `${role}Workers`, `${role}Worker`] as const;
    const workers = deployment[list] ?? [{}];
    if (deployment[pool] < pageTokens) {
      yield { field: `${place(lane.deployment?.[pool] ?? lane.deployment?.pageTokens)}.${pool}`, message: tooSmall };
    }
    for (const [index, { poolTokens = pageTokens }] of workers.entries()) {
      if (poolTokens >= pageTokens) continue;
      yield { field: `${place(lane.deployment?.[list])}.${list}[${index}].poolTokens`, message: tooSmall };
    }
    for (const [index, request] of scenario.requests.entries()) {
      if ((request[pin] ?? 0) < workers.length) continue;
      const has = `lane ${quote(lane.name)} has ${plural(workers.length, `${role} worker`)}`;
      yield { field: `requests[${index}].${pin}`, message: `is ${request[pin]}, and ${has}, counted from 0.` };
    }
  }
  if (deployment.prefixCache && deployment.hostPoolTokens && deployment.hostPoolTokens < pageTokens) {
    yield { field: `${place(lane.deployment?.hostPoolTokens)}.hostPoolTokens`, message: tooSmall };
  }
  const tokens = pageTokens * sum(poolsOf({ ...deployment, workers: workersOf(deployment) }).map(({ pages }) => pages));
  if (tokens > LIMITS.fleetTokens) {
    yield {
      field: place(lane.deployment),
      message: `has pools of ${count(tokens)} tokens in all. Use ${count(LIMITS.fleetTokens)} or fewer.`,
    };
  }
}
