// Runs beside SGLang, in its network namespace: sends each message in turn, and prints the answers.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

/** SGLang notices a client that has left only every four seconds. */
const TIDYING_MS = { afterAnswer: 300, afterLeaving: 6_000 };

const { url, messages, patienceMs } = JSON.parse(await text(process.stdin));

async function ask({ content, maxTokens }) {
  const response = await fetch(`${url}/v1/chat/completions`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({
      model: 'smol',
      messages: [{ role: 'user', content }],
      max_tokens: maxTokens,
      temperature: 0,
    }),
    signal: AbortSignal.timeout(patienceMs),
  });
  const { choices, usage } = await response.json();
  if (response.status !== 200) return { status: response.status };
  return {
    status: 200,
    promptTokens: usage.prompt_tokens,
    outputTokens: usage.completion_tokens,
    text: choices[0].message.content ?? '',
    // JSON leaves it out where there was no hit.
    cachedTokens: usage.prompt_tokens_details?.cached_tokens || undefined,
  };
}

const answers = [];
for (const message of messages) {
  const answer = await ask(message).catch((error) => {
    if (error.name !== 'TimeoutError') throw error;
    return { status: null };
  });
  answers.push(answer);
  await sleep(answer.status ? TIDYING_MS.afterAnswer : TIDYING_MS.afterLeaving);
}
console.log(JSON.stringify(answers));
