// `npm run bench`. See docs/performance.md for the method. Progress goes to standard error.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chromium } from 'playwright';
import sirv from 'sirv';
import { build } from 'vite';
import { webAssembly } from '../../wasm/plugin.js';
import { findOrInstallBrowser, QUIET_FLAGS, WEBGPU_FLAGS } from '../support/browser.js';
import { importSource } from '../support/import-source.js';
import { measureExplorer } from './explorer.js';
import { format } from './format.js';
import { firstPicture } from './page.js';
import { median } from './timing.js';

const SIZES = {
  full: {
    tokens: 700_000,
    scenario: 'incident',
    requests: 2_000,
    healthyRequests: 20,
    crowd: 10_000,
    batches: 80_000,
    replay: 30_000,
    states: 1_000_000,
    steps: 101,
    rounds: 3,
    modelRounds: 7,
    modelSteps: 21,
    longTokens: 2_000,
  },
  /** Only shows that the benchmark works. */
  quick: {
    tokens: 70_000,
    scenario: 'leak',
    requests: 50,
    healthyRequests: 2,
    crowd: 50,
    batches: 500,
    replay: 500,
    states: 2_000,
    steps: 1,
    rounds: 1,
    modelRounds: 1,
    modelSteps: 1,
    longTokens: 130,
  },
};

const { values: flags } = parseArgs({ options: { json: { type: 'boolean' }, quick: { type: 'boolean' } } });
const sizes = flags.quick ? SIZES.quick : SIZES.full;
const folder = mkdtempSync(join(tmpdir(), 'kvlab-bench-'));
const { ISOLATION_HEADERS } = await importSource('src/base/isolation.ts');
const setHeaders = (response) => response.setHeaders(new Map(Object.entries(ISOLATION_HEADERS)));
const server = createServer(sirv(folder, { dev: true, setHeaders }));
const executablePath = findOrInstallBrowser();
const doing = (what) => console.error(`${what}…`);

async function buildAll() {
  const common = {
    configFile: false,
    publicDir: false,
    logLevel: 'error',
    plugins: [webAssembly()],
    resolve: { alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' } },
  };
  const bundle = (name, more) => ({
    target: 'es2023',
    outDir: folder,
    emptyOutDir: false,
    rolldownOptions: {
      input: `test/bench/${name}.ts`,
      output: { entryFileNames: `${name}.mjs`, codeSplitting: false },
    },
    ...more,
  });
  await build({ ...common, build: bundle('in-browser', { modulePreload: false }) });
  for (const name of ['in-node', 'model-in-node'])
    await build({ ...common, ssr: { noExternal: true }, build: bundle(name, { ssr: true }) });
  await build({ logLevel: 'error', build: { outDir: join(folder, 'site') } });
  copyFileSync('node_modules/@wllama/wllama/esm/wasm/wllama.wasm', join(folder, 'wllama.wasm'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(folder, 'index.html'), '<script type="module" src="in-browser.mjs"></script>');
}

async function withBrowser(args, use) {
  const browser = await chromium.launch({ executablePath, args });
  try {
    return await use(browser);
  } finally {
    await browser.close();
  }
}

async function measureKernels(browser, url) {
  const page = await browser.newPage();
  const call = async (name, options) => {
    // A fresh page each time, so that one measurement's garbage does not slow the next.
    await page.goto(url);
    return page.evaluate(([name, options]) => globalThis.bench[name](options), [name, options]);
  };
  const adapter = await call('adapter');
  doing('Attention');
  const attention = await call('attention', { tokens: sizes.tokens, rounds: sizes.steps });
  doing(`${sizes.scenario} on webgpu and cpu`);
  const backends = await call('backends', sizes);
  doing('Defences');
  const defences = await call('defences', sizes);
  return { adapter, attention, backends, defences, model: await measureModel(call) };
}

/** Null where the weights cannot be had. */
async function measureModel(call) {
  doing('The trained model in Node');
  const args = [join(folder, 'model-in-node.mjs'), folder, sizes.modelRounds, sizes.longTokens];
  const { missing, files, folder: weights, lengths, native } = JSON.parse(execFileSync(process.execPath, args));
  if (missing) {
    console.error(missing);
    return null;
  }
  mkdirSync(join(folder, 'weights'));
  for (const name of files) copyFileSync(join(weights, name), join(folder, 'weights', name));
  doing('The trained model and wllama');
  const cpu = await call('modelOnCpu', { files, rounds: sizes.modelRounds, steps: sizes.modelSteps });
  doing('The trained model on webgpu');
  const webgpu = await call('modelOnGpu', {
    files: flags.quick ? undefined : files,
    rounds: 1,
    steps: sizes.modelSteps,
  });
  return { cpu, webgpu, native, lengths };
}

function modelRatios(model) {
  const { cpu, webgpu, native, lengths } = model ?? {};
  const msAToken = ({ ms, tokens }) => ms / tokens;
  return {
    modelVsPeer: model && Math.max(cpu.prefill.ours / cpu.prefill.peer, cpu.decode.ours / cpu.decode.peer),
    prefillVsNative: native ? native.prefill.ours / native.prefill.native : null,
    decodeVsRead: model && Math.max(...[cpu, webgpu].map(({ step }) => step.ours / step.read)),
    longVsShort: model && msAToken(lengths.long) / msAToken(lengths.short),
    dispatchesPerToken: model && webgpu.dispatches,
  };
}

async function measurePage(browser, url) {
  const loads = [];
  for (let round = 0; round < sizes.rounds; round++) loads.push(await firstPicture(browser, `${url}site/`));
  return loads.sort((a, b) => a.ms - b.ms)[loads.length >> 1];
}

/** On Linux a process's peak memory starts from its parent's, so a small process stands between. */
const RELAY = 'child_process.execFileSync(process.execPath, process.argv.slice(1), { stdio: "inherit" })';
const inNode = (name, size) =>
  JSON.parse(execFileSync(process.execPath, ['-e', RELAY, join(folder, 'in-node.mjs'), name, String(size)]));

/** The two take turns, as one run of each can differ by half on a shared machine. */
function ratioInNode(top, bottom, size) {
  const turns = Array.from({ length: sizes.rounds }, () => [inNode(top, size).ms, inNode(bottom, size).ms]);
  return median(turns.map(([ms]) => ms)) / median(turns.map(([, ms]) => ms));
}

function tenfold(name) {
  const [small, large] = [inNode(name, sizes[name] / 10), inNode(name, sizes[name])];
  return { time: large.ms / small.ms, memory: large.peakMb / small.peakMb, small, large };
}

try {
  doing('Building');
  await buildAll();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}/`;
  const { adapter, attention, backends, defences, model } = await withBrowser(WEBGPU_FLAGS, (browser) =>
    measureKernels(browser, url),
  );
  doing('The page');
  const onCpu = await withBrowser(QUIET_FLAGS, (browser) => measurePage(browser, url));
  const onGpu = await withBrowser(WEBGPU_FLAGS, (browser) => measurePage(browser, url));
  doing('Scaling, replay and the explorer');
  const scaling = Object.fromEntries(
    ['tokens', 'requests', 'crowd', 'batches', 'replay'].map((name) => [name, tenfold(name)]),
  );
  const pagesOfOne = inNode('replayInPagesOfOne', sizes.replay);
  const twelveWorkersVsTwo = ratioInNode('fleet', 'pair', sizes.requests);
  const explorer = await measureExplorer(folder, sizes);
  const { none, ...defended } = defences;
  const result = {
    version: 1,
    adapter,
    machine: `${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.versions.node}`,
    ratios: {
      allTiedVsRead: attention.allTied / attention.read,
      attentionVsRead: attention.paged / attention.read,
      pagedVsContiguous: attention.paged / attention.contiguous,
      webgpuVsCpu: backends.ms.webgpu / backends.ms.cpu,
      roundTrips: backends.calls.roundTrips,
      explorerSpeedUp: explorer.release && explorer.release / explorer.now,
      replayPagesOf1Vs64: pagesOfOne.ms / scaling.replay.large.ms,
      twelveWorkersVsTwo,
      ...modelRatios(model),
    },
    modelMs: model,
    attentionMs: attention,
    scenarioMs: { scenario: sizes.scenario, ...backends.ms },
    scenarioCalls: backends.calls,
    scaling,
    defences: Object.fromEntries(Object.entries(defended).map(([name, ms]) => [name, ms / none])),
    rates: {
      replayRequestsPerSecond: scaling.replay.large.perSecond,
      explorerStatesPerSecond: (1000 * explorer.states) / explorer.now,
    },
    page: { gzipBytes: onCpu.gzipBytes, firstPictureMs: { cpu: onCpu.ms, webgpu: onGpu.ms } },
  };
  console.log(flags.json ? JSON.stringify(result, null, 2) : format(result));
} finally {
  server.close();
  rmSync(folder, { recursive: true, force: true });
}
