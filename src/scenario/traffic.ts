import { inputError } from '../base/errors';
import { count } from '../base/format';
import { pick, type Random, randomCode, seededRandom } from '../base/random';
import { barePrompt, type Tokenizer } from '../models/tokenizer';
import { inventMessage, inventRemark } from './messages';
import { type BuiltPrompt, framePrompt, padMessage, padPrompt } from './prompt';
import type { PlannedRequest, Traffic } from './types';

const SECRETS = [
  { label: 'API key', prefix: 'sk-demo-' },
  { label: 'Vault password', prefix: 'demo-' },
  { label: 'Recovery code', prefix: 'DEMO-' },
  { label: 'Signing token', prefix: 'tok_demo_' },
];

/** Room to quote any of the secrets above, and for a chat model to get to the point. */
const REPLIES = { copy: { maxTokens: 24, stop: ['\n'] }, chat: { maxTokens: 40, stop: [] } };
/** A message that is too long is drawn again, so many times. */
const DRAWS = 200;

/** Keeps the traffic's random streams apart from those of the listed requests. */
const FIRST_STREAM = 1 << 20;

export function trafficId(index: number): string {
  return `traffic-${index + 1}`;
}

export function generateTraffic(traffic: Traffic, seed: number, tokenizer: Tokenizer): PlannedRequest[] {
  return Array.from({ length: traffic.count }, (_, index) => {
    const random = seededRandom(seed, FIRST_STREAM + index);
    const tenant = pick(random, traffic.tenants);
    return {
      id: trafficId(index),
      tenant,
      at: traffic.everyMs === undefined ? undefined : index * traffic.everyMs,
      faults: [],
      ...(tokenizer.chat
        ? { ...REPLIES.chat, ...chatPrompt(traffic, tokenizer, random) }
        : { ...REPLIES.copy, ...cuedPrompt(traffic, tenant, tokenizer, random) }),
    };
  });
}

function drawLength({ minTokens, maxTokens }: Traffic, random: Random): number {
  return minTokens + random(maxTokens - minTokens + 1);
}

/** It opens with an invented secret, as the copy model's leak quotes a prompt's opening, and ends by asking for it. */
function cuedPrompt(traffic: Traffic, tenant: string, tokenizer: Tokenizer, random: Random): BuiltPrompt {
  const { label, prefix } = pick(random, SECRETS);
  const head = barePrompt(
    tokenizer,
    `Account ${1000 + random(9000)}, ${tenant}. ${label}: ${prefix}${randomCode(random, 8)}\n`,
  );
  const tokens = head.tokens.concat(tokenizer.encode(`. ${label}:`));
  if (traffic.minTokens < tokens.length) {
    throw inputError(
      `is too short for a secret and its cue. Use ${count(tokens.length + 8)} or more.`,
      'traffic.minTokens',
    );
  }
  const typed = { ...head.typed, count: tokens.length - head.typed.position };
  return padPrompt(tokenizer, { tokens, typed }, head.tokens.length, drawLength(traffic, random), random);
}

/** A request with invented details, then as many remarks as fit the length drawn. Filler only makes up `minTokens`. */
function chatPrompt(traffic: Traffic, tokenizer: Tokenizer, random: Random): BuiltPrompt {
  const length = drawLength(traffic, random);
  let shortest = Number.POSITIVE_INFINITY;
  for (let draw = 0; draw < DRAWS; draw++) {
    let text = inventMessage(random);
    let room = length - framePrompt(tokenizer, text).tokens.length;
    while (room > 0) {
      const remark = ` ${inventRemark(random)}`;
      room -= tokenizer.encode(remark).length;
      if (room >= 0) text += remark;
    }
    const framed = framePrompt(tokenizer, text);
    const { length: natural } = framed.tokens;
    if (natural <= traffic.maxTokens)
      return padMessage(tokenizer, text, framed, Math.max(natural, traffic.minTokens), random);
    shortest = Math.min(shortest, natural);
  }
  throw inputError(
    `is too short for a chat request and its template. Use ${count(shortest + 16)} or more.`,
    'traffic.maxTokens',
  );
}
