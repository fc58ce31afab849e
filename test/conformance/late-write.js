// Runs beside SGLang, in its network namespace, and makes a real late write at a known token.
//
// The first request goes to the second prefill node, whose large packets a firewall rule drops, and is aborted with its write
// on the wire. The second request begins its reply. Decode is paused, TCP is left to deliver the write, and decode goes on.
import { execFileSync } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const PREFILLS = [
  { port: 30_001, bootstrapPort: 8_998 },
  { port: 30_003, bootstrapPort: 8_999 },
];
const DECODE_PORT = 30_002;
/** A second request that has not begun by then is waiting for held pages. It is well inside the hold's own 30 s. */
const HELD_MS = 10_000;
/** TCP retries on a timer that has backed off. */
const RETRY_MS = 15_000;

const { first, second, afterTokens } = JSON.parse(await text(process.stdin));

const nft = (command) => execFileSync('nft', [command], { encoding: 'utf8' });
const post = (port, path, body) =>
  fetch(`http://127.0.0.1:${port}${path}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });

/** To both sides at once, as a router sends it. `latest` is decode's last event, which holds all the text so far. */
function send(room, prefill, { tokens, maxTokens }) {
  const body = {
    rid: `room-${room}`,
    input_ids: tokens,
    stream: true,
    sampling_params: { temperature: 0, max_new_tokens: maxTokens },
    bootstrap_host: '127.0.0.1',
    bootstrap_port: prefill.bootstrapPort,
    bootstrap_room: room,
  };
  const reply = { rid: body.rid, latest: undefined, written: 0, ended: false };
  // A response that nobody reads is collected as garbage, which would abort it.
  post(prefill.port, '/generate', body).then((response) => response.text());
  post(DECODE_PORT, '/generate', body).then(async (response) => {
    let events = '';
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      events += piece;
      const last = [...events.matchAll(/^data: (\{.*)\n/gm)].at(-1);
      if (last) reply.latest = JSON.parse(last[1]);
      reply.written = reply.latest?.meta_info?.completion_tokens ?? 0;
    }
    reply.ended = true;
  });
  return reply;
}

/** Whether it came true in time. */
async function until(holds, ms) {
  for (const deadline = Date.now() + ms; Date.now() < deadline; await sleep(10)) if (holds()) return true;
  return false;
}

async function surely(what, holds) {
  if (!(await until(holds, 120_000))) throw new Error(`Timed out waiting for ${what}.`);
}

nft('add table inet wire; add chain inet wire out { type filter hook output priority 0; }');
nft('add rule inet wire out meta skgid 4321 meta length gt 6000 counter drop');
const aborted = send(1, PREFILLS[1], first);
await surely('the write', () => !nft('list ruleset').includes('packets 0 '));
for (const port of [DECODE_PORT, PREFILLS[1].port]) await post(port, '/abort_request', { rid: aborted.rid });
await surely('the abort', () => aborted.ended);

const victim = send(2, PREFILLS[0], second);
const began = await until(() => victim.written > 0, HELD_MS);
if (began) {
  await surely('the reply', () => victim.written >= afterTokens || victim.ended);
  await post(DECODE_PORT, '/pause_generation', { mode: 'in_place' });
  await sleep(2_000);
}
const landedAfterTokens = victim.written;
nft('flush ruleset');
if (began) {
  await sleep(RETRY_MS);
  await post(DECODE_PORT, '/continue_generation', {});
}
await surely('the reply’s end', () => victim.ended);
const { text: words, meta_info: counts } = victim.latest;
const answer = { status: 200, promptTokens: counts.prompt_tokens, outputTokens: counts.completion_tokens, text: words };
// The aborted request may leave a connection open.
process.stdout.write(JSON.stringify({ landedAfterTokens, answers: [{ status: null }, answer] }), () => process.exit());
