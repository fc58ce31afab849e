// The parts of the comparison that have SGLang answer a scenario. Each yields cases: a scenario, and SGLang's `answers`.
import { importSource } from '../support/import-source.js';
import { beside, RELEASES, URLS } from './sglang.js';

export const simulator = await importSource('test/conformance/simulate.ts');
const { drawScenario, drawCacheScenario, drawLateWrite, landingAfter, messagesOf, PATIENCE_MS } = simulator;

const HOLD = 'SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE';
/** The same late write on the fixed release. The last two show that the pool is tight enough to tell. */
const HOLDS = [
  { name: 'its hold', env: {}, defences: { deferredRelease: true } },
  { name: 'its hold off', env: { [HOLD]: '0' }, defences: {} },
  { name: 'a hold of 2 s', env: { [`${HOLD}_TIMEOUT`]: '2' }, defences: { deferredRelease: true, holdMs: 2_000 } },
];

/** With no warm-up and no health checks, as those would touch the pools too. */
function undisturbed(work, release, { deployment }, env) {
  const flags = [
    '--skip-server-warmup',
    deployment.prefixCache ? '--enable-cache-report' : '--disable-radix-cache',
    ...['--num-reserved-decode-tokens', deployment.reservedDecodeTokens],
    ...['--chunked-prefill-size', deployment.chunkTokens],
  ];
  return { work, release, deployment, flags, env: { SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION: '0', ...env } };
}

async function inTurn(work, scenario) {
  const input = { url: URLS['sglang-router'], messages: await messagesOf(scenario), patienceMs: PATIENCE_MS };
  const setting = undisturbed(work, RELEASES.buggy, scenario, { ROUTERS: 'sglang-router' });
  return { scenario, answers: await beside(setting, 'send.js', input) };
}

/** The simulator is told one thing that SGLang did: the token at which the write landed. */
async function lateWrite(work, release, { scenario, afterTokens }, env = {}) {
  const [first, second] = await messagesOf(scenario);
  const setting = undisturbed(work, release, scenario, { ROUTERS: '', ...env });
  const { landedAfterTokens, answers } = await beside(setting, 'late-write.js', { first, second, afterTokens });
  return { scenario: await landingAfter(scenario, landedAfterTokens), landedAfterTokens, answers };
}

function onHold(work, seed, index) {
  const { name, env, defences } = HOLDS[index % HOLDS.length];
  const { scenario, afterTokens } = drawLateWrite(seed, Math.floor(index / HOLDS.length));
  const title = `${scenario.title}, on ${RELEASES.fixed} with ${name}`;
  const lanes = [{ name: 'fixed', rejection: 'at-admission', defences }];
  return lateWrite(work, RELEASES.fixed, { scenario: { ...scenario, title, lanes }, afterTokens }, env);
}

export const ANSWER_PARTS = {
  replies: { scenarios: 21, ask: (work, seed, index) => inTurn(work, drawScenario(seed, index)) },
  cache: { scenarios: 5, ask: (work, seed, index) => inTurn(work, drawCacheScenario(seed, index)) },
  'late-writes': {
    scenarios: 10,
    ask: (work, seed, index) => lateWrite(work, RELEASES.buggy, drawLateWrite(seed, index)),
  },
  hold: { scenarios: HOLDS.length, ask: onHold },
};
