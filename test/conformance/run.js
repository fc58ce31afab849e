// `npm run conformance`: compares the simulator with real SGLang. docs/fidelity.md has the method.
import { readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { Command, Option } from 'commander';
import { importSource } from '../support/import-source.js';
import { beside, install, RELEASES, URLS } from './sglang.js';

const RECORDED = 'test/conformance/recorded.json';
/** Else health checks, a warm-up and the prefix cache would touch the pools too. */
const UNDISTURBED = {
  flags: ['--skip-server-warmup', '--disable-radix-cache'],
  env: { SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION: '0', ROUTERS: 'sglang-router' },
};
/** The tools are tried with SGLang's own defaults left on. */
const FOR_TOOLS = { pageTokens: 16, contextTokens: 1_024, prefillPoolTokens: 512, decodePoolTokens: 2_048 };
const EXPECTED = {
  [RELEASES.buggy]: { check: 'leaks from 506 to 1017', smg: 'fail', 'sglang-router': 'fail' },
  [RELEASES.fixed]: { check: 'no leak', smg: 'pass', 'sglang-router': 'inconclusive' },
};

const whole = (text) =>
  /^\d{1,9}$/.test(text) ? Number(text) : program.error(`${text} is not a whole number.`, { exitCode: 2 });
const program = new Command('npm run conformance --')
  .option('--scenarios <n>', 'how many to draw', whole, 21)
  .option('--seed <n>', 'for the scenarios and the probe’s markers', whole, 1)
  .addOption(new Option('--only <part>').choices(['replies', 'tools']))
  .option('--record', `write SGLang’s answers to ${RECORDED}`)
  .addOption(new Option('--recorded', 'compare with those answers, and start nothing').conflicts('only'))
  .option('--work <folder>', 'where SGLang is installed', join(homedir(), '.cache', 'kv-leak-lab', 'sglang'));
const options = program.parse().opts();
const { work, seed } = options;
const { drawScenario, messagesOf, simulate, PATIENCE_MS } = await importSource('test/conformance/simulate.ts');

async function askSglang(scenario) {
  const { deployment } = scenario;
  const flags = [
    ...UNDISTURBED.flags,
    '--num-reserved-decode-tokens',
    deployment.reservedDecodeTokens,
    '--chunked-prefill-size',
    deployment.chunkTokens,
  ];
  const input = { url: URLS['sglang-router'], messages: await messagesOf(scenario), patienceMs: PATIENCE_MS };
  return beside({ work, release: RELEASES.buggy, deployment, flags, env: UNDISTURBED.env }, 'send.js', input);
}

/** Each case is a scenario, with SGLang's `answers` if they are known already. Returns how many answers differ. */
async function compareReplies(cases) {
  const totals = { requests: 0, tokens: 0, differing: 0 };
  const kept = [];
  for (const { scenario, answers: known } of cases) {
    // The prediction is made first.
    const { answers: predicted, verdicts, stopped, pages } = await simulate(scenario);
    const answers = known ?? (await askSglang(scenario));
    const differing = [...answers.keys()].filter((index) => !isDeepStrictEqual(answers[index], predicted[index]));
    console.log(`${differing.length > 0 ? '✗' : '✓'} ${scenario.title}: ${verdicts.join(', ')}`);
    for (const index of differing) {
      console.log(`  ${scenario.requests[index].id}, SGLang:    ${JSON.stringify(answers[index])}`);
      console.log(`  ${scenario.requests[index].id}, simulated: ${JSON.stringify(predicted[index])}`);
    }
    totals.requests += answers.length;
    totals.tokens += answers.reduce((sum, { outputTokens = 0 }) => sum + outputTokens, 0);
    totals.differing += differing.length;
    kept.push({ scenario, answers, stopped, pages });
    if (options.record) writeFileSync(RECORDED, `[\n${kept.map((each) => JSON.stringify(each)).join(',\n')}\n]\n`);
  }
  const { requests, tokens, differing } = totals;
  console.log(
    `${requests - differing} of ${requests} answers are the same, in ${cases.length} scenarios and ${tokens} tokens.`,
  );
  return differing;
}

/** Returns how many results are not the expected ones. */
async function tryTools(release) {
  const input = { urls: URLS, logs: join(work, 'logs'), seed, release };
  const results = await beside({ work, release, deployment: FOR_TOOLS }, 'tools.js', input);
  return Object.entries(results).filter(([name, { result, crossed, checks = [], requests }]) => {
    const expected = EXPECTED[release][name.startsWith('check') ? 'check' : name.split(' ').at(-1)];
    const isRight = result === expected && (result !== 'fail' || crossed.length > 0);
    console.log(`${isRight ? '✓' : '✗'} ${release}, ${name}: ${result}${requests ? `, in ${requests} requests` : ''}`);
    for (const check of checks) console.log(`    ${check.name}: ${check.outcome}. ${check.detail}`);
    return !isRight;
  }).length;
}

try {
  let wrong = 0;
  if (options.recorded) {
    wrong += await compareReplies(JSON.parse(readFileSync(RECORDED, 'utf8')));
  } else {
    await install(work);
    const drawn = Array.from({ length: options.scenarios }, (_, index) => ({ scenario: drawScenario(seed, index) }));
    if (options.only !== 'tools') wrong += await compareReplies(drawn);
    if (options.only !== 'replies') for (const release of Object.values(RELEASES)) wrong += await tryTools(release);
  }
  process.exitCode = wrong > 0 ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
