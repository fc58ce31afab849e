// The trained model in Node: a long prompt beside a short one, and native llama.cpp where llama-server is on the PATH.
// It leaves model.gguf in the folder that it is given, and prints its times and where the weights are.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { cpuBackend } from '../../src/kv/host/store';
import { openTransformer } from '../../src/models/transformer/model';
import { listen } from '../../src/node/listen';
import { cachedFiles } from '../../src/node/models/cache';
import { nodeThreads } from '../../src/node/models/threads';
import { USUAL_MODEL } from '../../src/protocol/models';
import { fetchWeights } from '../support/weights';
import { writeGguf } from './gguf';
import { forwardOn, LLAMA_REQUEST, llamaReply, ourReplies, PROMPT, raceReplies } from './replies';
import { median, race } from './timing.js';

const [folder, ...numbers] = process.argv.slice(2);
const [rounds, longTokens] = numbers.map(Number);

async function besideNative(model, gguf) {
  if (spawnSync('llama-server', ['--version']).status !== 0) return null;
  const finder = createServer();
  const url = await listen(finder, 0);
  await once(finder.close(), 'close');
  const flags = [
    '--host',
    '127.0.0.1',
    '--port',
    new URL(url).port,
    '--n-gpu-layers',
    '0',
    '--device',
    'none',
    '--ctx-size',
    '256',
  ];
  const server = spawn('llama-server', ['--model', gguf, '--threads', String(model.threads.count), ...flags], {
    stdio: 'ignore',
  });
  try {
    while (!(await fetch(`${url}/health`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null) throw new Error(`llama-server ended, with exit code ${server.exitCode}.`);
      await sleep(200);
    }
    const ask = () => fetch(`${url}/v1/completions`, { method: 'POST', body: JSON.stringify(LLAMA_REQUEST) });
    return await raceReplies(rounds, {
      ours: ourReplies(model, cpuBackend),
      native: async () => llamaReply(await (await ask()).json()),
    });
  } finally {
    server.kill();
  }
}

/** The long prompt takes so long that the short one is timed before and after it. */
async function longAndShort(model) {
  const short = model.tokenizer.encode(PROMPT);
  const long = Array.from({ length: longTokens }, (_, position) => short[position % short.length]);
  const forward = forwardOn(model, cpuBackend, longTokens);
  const msOf = async (tokens, times) => (await race(times, { prefill: () => forward(tokens, 0) })).prefill;
  await msOf(short, 1);
  const times = [];
  for (let round = 0; round < Math.min(rounds, 3); round++)
    times.push({ before: await msOf(short, rounds), long: await msOf(long, 1), after: await msOf(short, rounds) });
  return {
    short: { tokens: short.length, ms: median(times.map(({ before, after }) => (before + after) / 2)) },
    long: { tokens: longTokens, ms: median(times.map((each) => each.long)) },
  };
}

const weights = await fetchWeights();
if (weights.missing) {
  console.log(JSON.stringify(weights));
} else {
  const files = await cachedFiles(USUAL_MODEL.id, () => undefined);
  const model = await openTransformer(USUAL_MODEL.id, files, nodeThreads());
  await model.prepare();
  const gguf = join(folder, 'model.gguf');
  await writeGguf(gguf, files, model.shape);
  console.log(
    JSON.stringify({ ...weights, lengths: await longAndShort(model), native: await besideNative(model, gguf) }),
  );
}
