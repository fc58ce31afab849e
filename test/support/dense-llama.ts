// The tests' own Llama, written plainly in f64. It shares no code with the product, and keeps each slot as an object.

import { fromRanges } from '../../src/protocol/pages';
import { PLACEHOLDER_TOKEN } from '../../src/protocol/prompts';
import { TINY, tinyTensors } from './tiny-llama';

const dot = (a, b, from = 0) => {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[from + at];
  return sum;
};

export function denseLlama(config = TINY) {
  const tensors = tinyTensors(config);
  const { hidden_size: hidden, num_attention_heads: heads, num_key_value_heads: kvHeads } = config;
  const size = config.head_dim ?? hidden / heads;
  const times = (name, x) => {
    const { shape, numbers } = tensors[`${name}.weight`];
    return new Float64Array(shape[0]).map((_, row) => dot(x, numbers, row * x.length));
  };
  const normalised = (name, x) => {
    const scale = 1 / Math.sqrt(dot(x, x) / x.length + config.rms_norm_eps);
    return x.map((value, at) => value * scale * tensors[`${name}.weight`].numbers[at]);
  };
  const rotated = (x, position) =>
    x.map((value, at) => {
      const angle = position * config.rope_theta ** ((-2 * (at % (size / 2))) / size);
      return value * Math.cos(angle) + (at % size < size / 2 ? -x[at + size / 2] : x[at - size / 2]) * Math.sin(angle);
    });
  const zeros = { key: new Float64Array(kvHeads * size), value: new Float64Array(kvHeads * size) };

  function attend(query, slots, credit) {
    const mixed = new Float64Array(heads * size);
    for (let head = 0; head < heads; head++) {
      const [own, from] = [query.subarray(head * size, (head + 1) * size), Math.floor(head / (heads / kvHeads)) * size];
      const scores = slots.map(({ key }) => dot(own, key, from) / Math.sqrt(size));
      const highest = Math.max(...scores);
      const raised = scores.map((score) => Math.exp(score - highest));
      const total = raised.reduce((a, b) => a + b);
      slots.forEach(({ value }, position) => {
        for (let at = 0; at < size; at++) mixed[head * size + at] += (raised[position] / total) * value[from + at];
        if (credit) credit[position] = (credit[position] ?? 0) + (raised[position] / total) ** 2;
      });
    }
    return mixed;
  }

  /** One batch. A row is a token, its position, and `slotAt`, which gives a key of the `pool` map for a position. */
  return function forward(pool, rows) {
    const embedding = tensors['model.embed_tokens.weight'].numbers;
    let states = rows.map(({ token }) => Float64Array.from(embedding.subarray(token * hidden, (token + 1) * hidden)));
    const credits = rows.map(() => []);
    for (let index = 0; index < config.num_hidden_layers; index++) {
      const layer = `model.layers.${index}`;
      const inputs = states.map((x) => normalised(`${layer}.input_layernorm`, x));
      rows.forEach(({ position, slotAt }, row) => {
        const key = rotated(times(`${layer}.self_attn.k_proj`, inputs[row]), position);
        const slot = Object.assign([...(pool.get(slotAt(position)) ?? [])], {
          [index]: { key, value: times(`${layer}.self_attn.v_proj`, inputs[row]) },
        });
        pool.set(slotAt(position), slot);
      });
      states = rows.map(({ position, slotAt }, row) => {
        const slots = Array.from({ length: position + 1 }, (_, at) => pool.get(slotAt(at))?.[index] ?? zeros);
        const query = rotated(times(`${layer}.self_attn.q_proj`, inputs[row]), position);
        const credit = 2 * index + 1 >= config.num_hidden_layers ? credits[row] : undefined;
        const x = times(`${layer}.self_attn.o_proj`, attend(query, slots, credit)).map(
          (value, at) => value + states[row][at],
        );
        const inner = normalised(`${layer}.post_attention_layernorm`, x);
        const up = times(`${layer}.mlp.up_proj`, inner);
        const gated = times(`${layer}.mlp.gate_proj`, inner).map((gate, at) => (gate / (1 + Math.exp(-gate))) * up[at]);
        return times(`${layer}.mlp.down_proj`, gated).map((value, at) => value + x[at]);
      });
    }
    const head = config.tie_word_embeddings ? 'model.embed_tokens' : 'lm_head';
    return states.map((x, row) => ({ logits: () => times(head, normalised('model.norm', x)), credit: credits[row] }));
  };
}

/** Does to its own pools all that a lane's events say. Returns each token that it would not have chosen. */
export function disagreements(forward, events, requests, pageTokens) {
  const [pools, tables, latest, found] = [{ prefill: new Map(), decode: new Map() }, new Map(), new Map(), []];
  const rowFor = (worker, request, position, token) => {
    const table = tables.get(`${worker} ${request}`);
    return { token, position, slotAt: (at) => table[Math.floor(at / pageTokens)] * pageTokens + (at % pageTokens) };
  };
  const slotsOf = (pages) =>
    fromRanges(pages).flatMap((page) => Array.from({ length: pageTokens }, (_, at) => page * pageTokens + at));
  let outputs = [];
  for (const event of events) {
    const { kind, worker, request } = event;
    if (kind === 'allocated')
      tables.set(`${worker} ${request}`, [...(tables.get(`${worker} ${request}`) ?? []), ...fromRanges(event.pages)]);
    if (kind === 'cleared') for (const slot of slotsOf(event.pages)) pools[worker].delete(slot);
    if (kind === 'landed') {
      const source = slotsOf(event.source);
      slotsOf(event.target).forEach((slot, index) => void pools.decode.set(slot, pools.prefill.get(source[index])));
    }
    if (kind === 'prefilled') {
      const swapped = events.some((other) => other.kind === 'refused' && other.request === request && other.pending);
      const tokens = swapped
        ? [PLACEHOLDER_TOKEN]
        : requests[request].tokens.slice(event.position, event.position + event.count);
      outputs = forward(
        pools.prefill,
        Array.from(tokens, (token, at) => rowFor(worker, request, event.position + at, token)),
      ).slice(-1);
    }
    if (kind === 'decoded')
      outputs = forward(
        pools.decode,
        event.requests.map((each, at) => rowFor(worker, each, event.positions[at], latest.get(each))),
      );
    for (const [index, sample] of (event.samples ?? []).entries()) {
      const [logits, { credit }] = [outputs[index].logits(), outputs[index]];
      const share = credit[sample.position] / credit.reduce((a, b) => a + b);
      const chosen = Math.max(...logits) - logits[sample.token] < 1e-3;
      const credited =
        Math.max(...credit) - credit[sample.position] < 1e-3 && Math.abs(share - sample.drewOn[0].weight) < 1e-3;
      if (!chosen || !credited) found.push({ atMs: event.atMs, request: sample.request, chosen, credited });
      latest.set(sample.request, sample.token);
    }
  }
  return found;
}
