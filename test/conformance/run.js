// `npm run conformance`: compares the simulator with real SGLang. docs/fidelity.md has the method.
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { ANSWER_PARTS, simulator } from './answers.js';
import { probeServed } from './served.js';
import { beside, install, RELEASES, URLS } from './sglang.js';

const recordingOf = (part) => `test/conformance/recorded/${part}.json`;
/** The tools are tried with SGLang's own defaults left on. */
const FOR_TOOLS = { pageTokens: 16, contextTokens: 1_024, prefillPoolTokens: 512, decodePoolTokens: 2_048 };
/** What `check` says, and the outcome of `over-length` behind each router. Every release shares its cache. */
const EXPECTED = {
  [RELEASES.buggy]: { check: 'leaks from 506 to 1017', smg: 'fail', 'sglang-router': 'fail' },
  [RELEASES.fixed]: { check: 'no leak', smg: 'pass', 'sglang-router': 'inconclusive' },
  [RELEASES.newest]: { check: 'no leak', smg: 'pass', 'sglang-router': 'inconclusive' },
};

const whole = (text) =>
  /^\d{1,9}$/.test(text) ? Number(text) : program.error(`${text} is not a whole number.`, { exitCode: 2 });
const program = new Command('npm run conformance --')
  .option('--scenarios <n>', 'how many to draw for each part', whole)
  .option('--seed <n>', 'for the scenarios and the probe’s markers', whole, 1)
  .addOption(new Option('--only <part>').choices([...Object.keys(ANSWER_PARTS), 'tools', 'served']))
  .addOption(new Option('--release <version>', 'the one that the tools are tried on').choices(Object.values(RELEASES)))
  .addOption(new Option('--backend <name>', 'for the simulator').choices(['cpu', 'webgpu']).default('cpu'))
  .option('--record', `write SGLang’s answers to ${recordingOf('*')}`)
  .option('--recorded', 'compare with those answers, and start nothing')
  .option('--work <folder>', 'where SGLang is installed', join(homedir(), '.cache', 'kv-leak-lab', 'sglang'));
const options = program.parse().opts();
const { work, seed } = options;
// Dawn crashes if its entry object is collected while a device lives.
globalThis.dawn = options.backend === 'webgpu' && (await import('webgpu')).create([]);
const backend = globalThis.dawn ? await simulator.openGpuBackend(globalThis.dawn) : undefined;

async function* casesOf(part) {
  if (options.recorded) return yield* JSON.parse(readFileSync(recordingOf(part), 'utf8'));
  const { scenarios, ask } = ANSWER_PARTS[part];
  for (let index = 0; index < (options.scenarios ?? scenarios); index++) yield await ask(work, seed, index);
}

/** Returns how many answers differ. */
async function compareAnswers(part) {
  const totals = { requests: 0, tokens: 0, differing: 0 };
  const kept = [];
  for await (const { scenario, landedAfterTokens, answers } of casesOf(part)) {
    const { answers: predicted, verdicts, stopped, pages } = await simulator.simulate(scenario, backend);
    const differing = [...answers.keys()].filter((index) => !isDeepStrictEqual(answers[index], predicted[index]));
    console.log(`${differing.length > 0 ? '✗' : '✓'} ${scenario.title}: ${[...new Set(verdicts)].join(', ')}`);
    for (const index of differing) {
      console.log(`  ${scenario.requests[index].id}, SGLang:    ${JSON.stringify(answers[index])}`);
      console.log(`  ${scenario.requests[index].id}, simulated: ${JSON.stringify(predicted[index])}`);
    }
    totals.requests += answers.length;
    totals.tokens += answers.reduce((sum, { outputTokens = 0 }) => sum + outputTokens, 0);
    totals.differing += differing.length;
    kept.push({ scenario, landedAfterTokens, answers, stopped, pages });
    if (options.record)
      writeFileSync(recordingOf(part), `[\n${kept.map((each) => JSON.stringify(each)).join(',\n')}\n]\n`);
  }
  const { requests, tokens, differing } = totals;
  console.log(
    `${part}: ${requests - differing} of ${requests} answers are the same, in ${kept.length} scenarios and ${tokens} tokens.`,
  );
  return differing;
}

/** Returns how many results are not the expected ones. */
async function tryTools(release) {
  const input = { urls: URLS, logs: join(work, 'logs'), seed, release };
  const results = await beside({ work, release, deployment: FOR_TOOLS }, 'tools.js', input);
  return Object.entries(results).filter(([name, { result, crossed, checks = [], requests }]) => {
    const expected = EXPECTED[release][name.startsWith('check') ? 'check' : name.split(' ').at(-1)];
    const outcomes = Object.fromEntries(checks.map((check) => [check.name, check.outcome]));
    const isRight =
      (outcomes['over-length'] ?? result) === expected &&
      (expected !== 'fail' || crossed.length > 0) &&
      (!name.endsWith('smg') || (outcomes.cache === 'fail' && outcomes.aborts !== 'fail'));
    console.log(`${isRight ? '✓' : '✗'} ${release}, ${name}: ${result}${requests ? `, in ${requests} requests` : ''}`);
    for (const check of checks) console.log(`    ${check.name}: ${check.outcome}. ${check.detail}`);
    return !isRight;
  }).length;
}

try {
  let wrong = 0;
  const runs = (part) => (options.only ?? part) === part;
  if (!options.recorded && options.only !== 'served') await install(work);
  for (const part of Object.keys(ANSWER_PARTS).filter(runs)) wrong += await compareAnswers(part);
  if (runs('tools') && !options.recorded)
    for (const release of options.release ? [options.release] : Object.values(RELEASES))
      wrong += await tryTools(release);
  if (runs('served') && !options.recorded) wrong += await probeServed(seed, options.scenarios);
  process.exitCode = wrong > 0 ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
} finally {
  backend?.queue.gpu.device.destroy();
}
