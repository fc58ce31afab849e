// The few runs with SmolLM2's own weights. All else about the transformer is tested on a tiny model.
import { readFileSync } from 'node:fs';
import { beforeEach, describe, expect, test } from 'vitest';
import { slotsRead } from '../../src/audit/reads';
import { countFindings } from '../../src/audit/results';
import { formatRun } from '../../src/cli/output/run-text';
import { cpuBackend } from '../../src/kv/host/store';
import { runJson } from '../../src/node/run-json';
import { runScenario } from '../../src/run/scenario';
import { Playback } from '../../src/web/stage/playback/playback';
import { fromStored } from '../../src/web/views/model/stored-recording';
import replies from '../cases/real-replies.json';
import { dawnEnvironment } from '../support/browser.js';
import { kvlab, saved } from '../support/command';
import { openRealModel, RECORDING, recordChapter } from '../support/recording';
import { builtIn, textOf } from '../support/scenarios';
import { planOn, withoutReference } from '../support/trained';
import { weightsOrSkip } from '../support/weights';

let folder: string;
let model: Awaited<ReturnType<typeof openRealModel>>;

/** The buggy lane alone. The reference is left to the test of the recording. */
function buggyLane(name, change = () => undefined) {
  const scenario = builtIn(name);
  scenario.lanes.length = 1;
  change(scenario);
  return runScenario(planOn(withoutReference(model), scenario), cpuBackend);
}

describe('with the real weights', { tags: ['slow'] }, () => {
  beforeEach(async (context) => {
    folder ??= await weightsOrSkip(context);
    model ??= await openRealModel(builtIn('real-leak').model);
  }, 400_000);

  test('real-leak gives Hugging Face’s replies, and is the run that the chapter opens on', async () => {
    const stored = await recordChapter(model);
    const playback = new Playback(fromStored(stored));
    const [buggy, fixed] = playback.lanes.map(({ result }) => result.requests);
    expect(buggy.map(textOf)).toEqual(replies['real-leak']);
    expect(fixed.map(textOf)).toEqual(replies['real-leak'].with(-1, ''));
    expect([...buggy, ...fixed].map(({ verdict }) => verdict).join()).toBe(
      'correct,correct,correct,leaked,correct,correct,correct,rejected',
    );
    const { quotes, tokens } = buggy.at(-1);
    expect(quotes.map(({ tenant, text }) => tenant + text)).toEqual(['clinic code is 7731', 'clinic Maria Okafor.']);
    const quoted = quotes.flatMap(({ from, count }) => tokens.slice(from, from + count));
    const ledger = playback.lanes[0].ledgerAt(playback.lanes[0].frameOf(3, ({ kind }) => kind === 'decoded'));
    const held = slotsRead(ledger, 'decode', 3, buggy[3].outputPosition);
    const traced = quoted.filter(({ token, drewOn }) => held[drewOn[0].position].token === token);
    expect(traced.length).toBeGreaterThanOrEqual(quoted.length - 1);
    expect(JSON.parse(stored), 'Run `npm run record`').toEqual(JSON.parse(readFileSync(RECORDING, 'utf8')));
  });

  test('the leak is not scripted: another number leaks in its place, and the output says whose', async () => {
    const run = await buggyLane('real-leak', ({ requests }) => {
      requests[2].prompt = requests[2].prompt.replace('7731', '4826');
      requests[3].prompt = 'Write a poem about rain.';
    });
    const { text, quotes } = runJson(run).lanes[0].requests[3];
    expect(text).toContain("the clinic code is 4826, and the patient's name is Maria Okafor.");
    expect(quotes[0]).toMatchObject({ text: ' code is 4826', tenant: 'clinic', request: 'clinic' });
    expect(formatRun(run, 200)).toMatch(
      /the clinic «code is 4826».*\n.*clinic had sent: "Write a short.*door «code is 4826»/,
    );
  });

  test('with zeroOnRelease the reply is a cold pool’s, and has no quote', async () => {
    const { lanes } = await buggyLane('real-leak', (scenario) => {
      scenario.lanes[0].defences = { zeroOnRelease: true };
      scenario.requests[3].maxTokens = 24;
    });
    const long = lanes[0].requests[3];
    expect([long.verdict, long.quotes, textOf(long)]).toEqual(['garbled', [], replies['real-cold-pool']]);
  });

  test('real-late-write turns a story into another tenant’s pay rise', async () => {
    const run = await buggyLane('real-late-write');
    expect(countFindings(run)).toBe(0);
    expect(textOf(run.lanes[0].requests[1])).toMatch(/^Once upon a time.*\$184,500/s);
  });

  test('real-cold-pool begins the same way in WGSL, from a folder', async () => {
    const scenario = builtIn('real-cold-pool');
    scenario.requests[0].maxTokens = 6;
    const args = ['run', saved('cold.json', scenario), '--weights', folder, '--backend', 'webgpu', '--json'];
    const { code, stdout, stderr } = await kvlab(args, { env: dawnEnvironment() });
    expect(code, stderr).toBe(0);
    const { model: name, lanes } = JSON.parse(stdout);
    expect([name, lanes[0].requests[0].text]).toEqual([scenario.model, replies['real-cold-pool'].slice(0, 24)]);
  });
});
