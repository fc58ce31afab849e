import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cpuBackend, symbolicBackend } from '../../src/kv/host/store';
import { openTransformer } from '../../src/models/transformer/model';
import { nodeThreads } from '../../src/node/models/threads';
import { runScenario } from '../../src/run/scenario';
import { denseLlama, disagreements } from '../support/dense-llama';
import { keepingStores, oneLane, SEED, textOf } from '../support/scenarios';
import { END_TOKEN, filesOf, openTiny, TINY, tinyBlobs } from '../support/tiny-llama';
import { faultyScenario, laneOn, planOn } from '../support/trained';
import recorded from './hugging-face.json';

const tiny = await openTiny();
const dense = denseLlama();
const tokensOf = (request) => request.tokens.map(({ token }) => token);
const SIZES = { contextTokens: 256, prefillPoolTokens: 128, decodePoolTokens: 256 };

test('under any faults and defences, each token is what a dense Llama gives over the same pages', {
  tags: ['slow'],
}, async () => {
  const [verdicts, alarms] = [new Set(), new Set()];
  const property = fc.asyncProperty(faultyScenario, async (scenario) => {
    const { events, plan, requests } = await laneOn(tiny, scenario);
    expect(disagreements(dense, events, plan.requests, scenario.deployment.pageTokens)).toEqual([]);
    for (const request of requests) {
      verdicts.add(request.verdict);
      for (const alarm of request.alarms) alarms.add(alarm);
    }
  });
  await fc.assert(property, { seed: SEED, numRuns: 100 });
  expect([...verdicts]).toEqual(expect.arrayContaining(['exposed', 'garbled', 'caught', 'aborted', 'correct']));
  expect([...alarms].sort()).toEqual(['canary', 'checksum', 'lengthCheck', 'pageTags']);
});

test('that comparison notices other weights', async () => {
  const { events, plan } = await laneOn(tiny, oneLane({}, [{ prompt: 'the red door' }]));
  expect(disagreements(denseLlama({ ...TINY, rope_theta: 500 }), events, plan.requests, 8)).not.toEqual([]);
});

test.each(recorded.cases)('$name gives the tokens of Hugging Face’s own code', async ({ config, dtype, tokens }) => {
  const model = await openTiny(tinyBlobs({ ...TINY, ...config }, dtype));
  const { requests } = await laneOn(model, oneLane(SIZES, [{ prompt: recorded.prompt, maxTokens: tokens.length }]));
  expect([requests[0].verdict, tokensOf(requests[0])]).toEqual(['correct', tokens]);
});

test('pages, chunks and batch-mates change no bit of a reply', async () => {
  const requests = [70, 101, 33, 40, 52].map((padToTokens) => ({ padToTokens, maxTokens: 12 }));
  const weights = async (sizes, at) => {
    const lane = await laneOn(
      tiny,
      oneLane(
        { ...SIZES, decodePoolTokens: 512, ...sizes },
        requests.map((request) => ({ ...request, at })),
      ),
    );
    const batch = Math.max(...lane.events.map((event) => event.requests?.length ?? 0));
    return {
      batch,
      bits: lane.requests.map(({ tokens }) => tokens.map(({ token, drewOn }) => [token, drewOn[0]?.weight])),
    };
  };
  const [alone, together] = [await weights({ pageTokens: 32 }), await weights({ pageTokens: 1, chunkTokens: 7 }, 0)];
  expect([alone.batch, together.batch > 2]).toEqual([1, true]);
  expect(together.bits).toEqual(alone.bits);
});

test('the number of threads changes no bit of a reply or of a pool, nor does stopping the helpers', async () => {
  const scenario = oneLane(
    { ...SIZES, prefillPoolTokens: 256, decodePoolTokens: 512 },
    [200, 101, 33, 40, 52].map((padToTokens) => ({ padToTokens, maxTokens: 8, at: 0 })),
  );
  const bitsOn = async (model) => {
    const { backend, kept } = keepingStores(cpuBackend);
    const { requests } = await laneOn(model, scenario, backend);
    const pool = Buffer.from((await kept[0].read('decode', 'layer-1')).buffer).toString('base64');
    return [requests.map(({ verdict, tokens }) => [verdict, tokens.map(({ token, drewOn }) => [token, drewOn])]), pool];
  };
  const alone = await bitsOn(tiny);
  for (const count of [2, 5]) {
    const model = await openTiny(tinyBlobs(), nodeThreads(count));
    expect(await bitsOn(model)).toEqual(alone);
    model.destroy();
    expect(await bitsOn(model)).toEqual(alone);
  }
});

test('the reference accepts the model’s own reply, and no other', async () => {
  const { plan, requests } = await laneOn(tiny, oneLane(SIZES, [{ padToTokens: 70, maxTokens: 6 }]));
  const [prompt, reply] = [plan.requests[0].tokens, tokensOf(requests[0])];
  expect(tiny.isHealthyReply(prompt, reply)).toBe(true);
  for (const index of [0, 5]) expect(tiny.isHealthyReply(prompt, reply.with(index, reply[index] ^ 1))).toBe(false);
});

test('an end token stops a reply and is left out of it, as are special tokens', async () => {
  const replyWith = async (tokenizer) => {
    const model = Object.assign(await openTiny(), { tokenizer: { ...tiny.tokenizer, ...tokenizer } });
    return (await laneOn(model, oneLane({}, [{ prompt: 'the key', maxTokens: 8 }]))).requests[0];
  };
  const whole = await replyWith({});
  const tokens = tokensOf(whole);
  expect([tokens.includes(END_TOKEN), new Set(tokens.slice(0, 4)).size]).toEqual([false, 4]);
  expect(await replyWith({ endTokens: new Set([tokens[3]]) })).toMatchObject({
    verdict: 'correct',
    stopped: true,
    replyTokens: 3,
    decodeSteps: 3,
  });
  expect(await replyWith({ endTokens: new Set([tokens[0]]) })).toMatchObject({
    status: 200,
    pieces: [],
    decodeSteps: 0,
  });
  expect(textOf(await replyWith({ specialTokens: new Set(tokens) }))).toBe('');
});

const overLength = (prompt, lane) =>
  oneLane(
    { ...SIZES, decodePoolTokens: 160 },
    [{ padToTokens: 100 }, { padToTokens: 90 }, { prompt, padToTokens: 130 }],
    lane,
  );

test('an over-length prompt’s words change nothing, and zeroing takes the strangers out', async () => {
  const long = async (...given) => (await laneOn(tiny, overLength(...given))).requests[2];
  const [leak, zeroed] = [await long('a'), await long('a', { defences: { zeroOnRelease: true } })];
  expect([leak.verdict, zeroed.verdict]).toEqual(['exposed', 'garbled']);
  expect(tokensOf(await long('the red door'))).toEqual(tokensOf(leak));
  expect(tokensOf(zeroed)).not.toEqual(tokensOf(leak));
});

test('the symbolic back end needs no weights, and agrees on who was exposed', async () => {
  const untouched = Object.assign(await openTiny(), {
    prepare: () => expect.unreachable(),
    forward: () => expect.unreachable(),
  });
  const exposed = async (model, backend) =>
    (await runScenario(planOn(model, overLength('a')), backend)).lanes[0].requests.map((each) => each.exposedTenants);
  expect(await exposed(untouched, symbolicBackend)).toEqual(await exposed(tiny, cpuBackend));
});

test('pools that are too large are refused before any weight is read', async () => {
  const blobs = tinyBlobs({ ...TINY, num_hidden_layers: 20 });
  blobs.delete('model.safetensors');
  const model = await openTransformer('test/tiny', filesOf(blobs));
  const runWith = (decodePoolTokens) => runScenario(planOn(model, oneLane({ decodePoolTokens }, [{}])), cpuBackend);
  await expect(runWith(2 ** 21)).rejects.toThrow(
    'too large for memory: at 3,840 bytes a token they would take 8,053 MB',
  );
  await expect(runWith(65_544)).rejects.toThrow('deployment.decodePoolTokens: is too large');
  await expect(runWith(65_536)).rejects.toThrow('model.safetensors is missing');
});

test('another adapter gives other keys and values, so a hit on its pages changes the reply', async () => {
  const same = ['x', 'y', undefined].map((adapter) => ({
    tenant: 'a',
    prompt: 'red key door '.repeat(4),
    maxTokens: 12,
    adapter,
  }));
  const laneWith = (bugs) =>
    laneOn(
      tiny,
      oneLane({ contextTokens: 256, prefillPoolTokens: 256, decodePoolTokens: 256, prefixCache: true }, same, { bugs }),
    );
  const [sound, buggy] = [await laneWith([]), await laneWith(['key-omits-adapter'])];
  const replies = ({ requests: all }) => all.map(({ tokens }) => tokens.map(({ token }) => token).join());
  expect([...sound.requests, ...buggy.requests].map(({ verdict }) => verdict).join()).toBe(
    'correct,correct,correct,correct,garbled,garbled',
  );
  expect(new Set(replies(sound)).size).toBe(3);
  expect(replies(buggy).map((reply, index) => reply === replies(sound)[index])).toEqual([true, false, false]);
});
