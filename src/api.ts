// What `import … from 'kv-leak-lab'` gives. A caller may have no compiler, so its arguments are checked here.

import * as z from 'zod';
import { InputError, inputError } from './base/errors';
import { splitList } from './base/text';
import { BACKEND_CHOICES } from './node/backends';
import { checkFiles } from './node/check';
import type * as contract from './node/contract';
import { exploreLane, SEARCH_RANGES } from './node/explore';
import { MAX_PORT } from './node/listen';
import { probeServer } from './node/probe';
import { runLanes } from './node/run';
import { runJson } from './node/run-json';
import { MAX_SPEED, serveLanes } from './node/serve';
import { MODEL_NAME } from './protocol/models';
import { checkAgainst, expecting, flag, list, object, oneOf, text, whole } from './scenario/fields';
import { LIMITS } from './scenario/limits';
import { FINDING_IDS } from './tools/check/assessment';
import { BACKENDS, MAX_TOKENS, NODE_ROLES, PATCHES } from './tools/check/facts';
import { checkJson } from './tools/check/json';
import { parseVersion } from './tools/check/releases';
import { CHOOSABLE_CHECKS, LONGEST_TIMEOUT_SECONDS } from './tools/probe/probe';

const MAX_PATH_CHARACTERS = 4_096;
const MAX_FILES = 100_000;

const quietly = (): void => undefined;
const weights = text(1, MAX_PATH_CHARACTERS);
const model = text(1, MAX_PATH_CHARACTERS).regex(MODEL_NAME, expecting('"copy", or an id on Hugging Face'));
const policy = z.string(expecting('JavaScript source, as text'));
const lane = text(1, LIMITS.nameLength);
const tokens = whole(LIMITS.minPoolTokens, MAX_TOKENS);
const version = text(1, LIMITS.nameLength)
  .transform(parseVersion)
  .pipe(z.string({ error: 'must be written like 0.5.18.' }));
const perFile = <Value extends z.ZodType>(value: Value) =>
  z.preprocess((given) => [given].flat(), list(value.nullish(), 1, MAX_FILES));

const pool = whole(LIMITS.minPoolTokens, LIMITS.realPoolTokens);
const key = z.string(expecting('text'));

const OPTIONS = {
  run: object({ backend: oneOf(BACKEND_CHOICES), model, weights, policy, lane }).partial(),
  explore: object({
    lane,
    policy,
    holdsMayExpire: flag,
    replyTokens: whole(...SEARCH_RANGES.replyTokens),
    maxStates: whole(...SEARCH_RANGES.maxStates),
    weights,
  }).partial(),
  check: object({
    accept: z.preprocess((ids) => [ids].flat(), list(oneOf(FINDING_IDS), 0, 100)).optional(),
    role: perFile(oneOf(NODE_ROLES)),
    pool: perFile(tokens),
    context: perFile(tokens),
    decodePool: tokens,
    engineVersion: perFile(version),
    patched: perFile(oneOf(PATCHES)),
    transferBackend: perFile(oneOf(BACKENDS)),
    deferredRelease: perFile(flag),
    autoTruncate: perFile(flag),
  }).partial(),
  serve: object({ port: whole(0, MAX_PORT), speed: whole(1, MAX_SPEED), model, weights, policy, lane }).partial(),
  probe: object({
    url: z.string(expecting('an address, such as http://127.0.0.1:4690')),
    iOperateThisServer: flag,
    keyA: key,
    keyB: key,
    checks: z.preprocess(
      (names) => (typeof names === 'string' ? splitList(names) : names),
      list(oneOf(CHOOSABLE_CHECKS), 1, 100),
    ),
    model: text(1, MAX_PATH_CHARACTERS),
    sizes: z.preprocess((paths) => [paths].flat(), list(text(1, MAX_PATH_CHARACTERS), 0, MAX_FILES)),
    context: whole(LIMITS.minPoolTokens, LIMITS.contextTokens),
    prefillPool: pool,
    decodePool: pool,
    seed: whole(0, LIMITS.seed),
    maxTokens: whole(1, LIMITS.outputTokens),
    extraBody: z.record(z.string(), z.unknown(), expecting('an object')),
    timeout: whole(1, LONGEST_TIMEOUT_SECONDS),
  })
    .partial()
    .required({ url: true }),
};

export const run: typeof contract.run = (scenario, options) =>
  namingOptions(async () => runJson((await runLanes(given(scenario), optionsOf(OPTIONS.run, options), quietly)).run));

export const explore: typeof contract.explore = (scenario, options) =>
  namingOptions(async () => (await exploreLane(given(scenario), optionsOf(OPTIONS.explore, options), quietly)).report);

export const check: typeof contract.check = (files, options) =>
  namingOptions(async () => {
    const all = [files ?? []].flat();
    if (all.length === 0) throw inputError('must have at least one file.', 'files');
    return checkJson(await checkFiles(all, optionsOf(OPTIONS.check, options), quietly));
  });

export const serve: typeof contract.serve = (scenario = 'leak', options) =>
  namingOptions(async () => (await serveLanes(given(scenario), optionsOf(OPTIONS.serve, options), quietly)).served);

export const probe: typeof contract.probe = (options) =>
  namingOptions(() => probeServer(optionsOf(OPTIONS.probe, options)));

function given(scenario: contract.Scenario): contract.Scenario {
  const isData = ['version', 'lanes', 'deployment'].some((field) => field in Object(scenario));
  if (typeof scenario === 'string' ? !/^\s*(\{|-?$)/.test(scenario) : isData) return scenario;
  throw inputError('must be a built-in’s name, a path, or a parsed scenario. Options come after it.', 'scenario');
}

function optionsOf<Options>(schema: z.ZodType<Options>, options: unknown): Options {
  return checkAgainst(object({ options: schema }), { options: options ?? {} }).options;
}

/** The functions that the command shares name its flags: `--engine-version` is `options.engineVersion` here. */
async function namingOptions<Result>(work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const asOption = (field: string): string =>
      field.startsWith('--')
        ? `options.${field.slice(2).replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())}`
        : field;
    throw new InputError(error.problems.map(({ field, message }) => ({ field: asOption(field), message })));
  }
}
