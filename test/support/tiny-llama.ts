// A seeded Llama that is small enough to run thousands of times, as the files that a real one comes in.
import { seededRandom } from '../../src/base/random';
import { openTransformer } from '../../src/models/transformer/model';

const SPECIALS = ['<|pad|>', '<|start|>', '<|end|>'];
const WORDS = 'the red key door party shall give notice under this and user assistant'.split(' ');
export const END_TOKEN = 2;

/** No size is a multiple of a block of 32, or of the other sizes. */
export const TINY = {
  model_type: 'llama',
  num_hidden_layers: 2,
  hidden_size: 72,
  intermediate_size: 140,
  num_attention_heads: 6,
  num_key_value_heads: 2,
  vocab_size: 333,
  rms_norm_eps: 1e-5,
  rope_theta: 10_000,
  tie_word_embeddings: false,
  eos_token_id: END_TOKEN,
};

function tokenizerJson() {
  const prints = (byte) => (byte > 32 && byte < 127) || (byte > 160 && byte !== 173);
  let unprinted = 256;
  const pieces = [...Array(256).keys()].map((byte) => String.fromCharCode(prints(byte) ? byte : unprinted++));
  const merges = [];
  for (const word of WORDS.map((each) => `Ġ${each}`)) {
    for (let end = 2; end <= word.length; end++) {
      if (pieces.includes(word.slice(0, end))) continue;
      merges.push([word.slice(0, end - 1), word[end - 1]]);
      pieces.push(word.slice(0, end));
    }
  }
  const byteLevel = { type: 'ByteLevel', add_prefix_space: false, trim_offsets: true, use_regex: true };
  const flags = { special: true, normalized: false, lstrip: false, rstrip: false, single_word: false };
  return {
    version: '1.0',
    added_tokens: SPECIALS.map((content, id) => ({ id, content, ...flags })),
    normalizer: null,
    pre_tokenizer: byteLevel,
    post_processor: null,
    decoder: byteLevel,
    model: { type: 'BPE', vocab: Object.fromEntries([...SPECIALS, ...pieces].map((piece, id) => [piece, id])), merges },
  };
}

const TEMPLATE =
  "{% for m in messages %}{% if m.role == 'robot' %}{{ raise_exception('No robots') }}{% endif %}" +
  '<|start|> {{ m.role }}:{{ m.content }}<|end|>{% endfor %}<|start|> assistant';

/** Every number has seven bits or fewer, so all three types hold it exactly. */
export function tinyTensors(config = TINY, seed = 1) {
  const random = seededRandom(seed, 0);
  const { hidden_size: hidden, intermediate_size: inner, num_attention_heads: heads, vocab_size: vocabulary } = config;
  const headSize = config.head_dim ?? hidden / heads;
  const kvWidth = headSize * (config.num_key_value_heads ?? heads);
  const tensors = {};
  const add = (name, ...shape) => {
    const draw = shape.length === 1 ? () => (48 + random(32)) / 64 : () => (random(255) - 127) / 256;
    tensors[`${name}.weight`] = { shape, numbers: Float32Array.from({ length: shape[0] * (shape[1] ?? 1) }, draw) };
  };
  add('model.embed_tokens', vocabulary, hidden);
  for (let index = 0; index < config.num_hidden_layers; index++) {
    const layer = `model.layers.${index}`;
    add(`${layer}.input_layernorm`, hidden);
    add(`${layer}.self_attn.q_proj`, heads * headSize, hidden);
    add(`${layer}.self_attn.k_proj`, kvWidth, hidden);
    add(`${layer}.self_attn.v_proj`, kvWidth, hidden);
    add(`${layer}.self_attn.o_proj`, hidden, heads * headSize);
    add(`${layer}.post_attention_layernorm`, hidden);
    add(`${layer}.mlp.gate_proj`, inner, hidden);
    add(`${layer}.mlp.up_proj`, inner, hidden);
    add(`${layer}.mlp.down_proj`, hidden, inner);
  }
  add('model.norm', hidden);
  if (!config.tie_word_embeddings) add('lm_head', vocabulary, hidden);
  return tensors;
}

const ENCODERS = {
  F32: (bits) => bits,
  BF16: (bits) => Uint16Array.from(bits, (word) => word >>> 16),
  F16: (bits) =>
    Uint16Array.from(bits, (word) => word && ((word >>> 16) & 0x8000) | (((word & 0x7fffffff) >>> 13) - (112 << 10))),
};

export function safetensors(tensors, dtype = 'BF16') {
  const table = { __metadata__: { format: 'pt' } };
  let end = 0;
  const parts = Object.entries(tensors).map(([name, { shape, numbers }]) => {
    const part = (ENCODERS[dtype] ?? ENCODERS.BF16)(new Uint32Array(numbers.buffer));
    table[name] = { dtype, shape, data_offsets: [end, end + part.byteLength] };
    end += part.byteLength;
    return part;
  });
  const text = JSON.stringify(table);
  return new Blob([BigUint64Array.of(BigInt(text.length)), text, ...parts]);
}

export const jsonBlob = (value) => new Blob([JSON.stringify(value)]);

export function tinyBlobs(config = TINY, dtype = 'BF16') {
  return new Map([
    ['config.json', jsonBlob(config)],
    ['tokenizer.json', jsonBlob(tokenizerJson())],
    ['tokenizer_config.json', jsonBlob({ chat_template: TEMPLATE, eos_token: '<|end|>' })],
    ['model.safetensors', safetensors(tinyTensors(config), dtype)],
  ]);
}

export const filesOf = (blobs) => ({
  place: 'tiny',
  sizes: new Map(Array.from(blobs, ([name, { size }]) => [name, size])),
  open: async (name) => blobs.get(name),
});

export async function openTiny(blobs = tinyBlobs(), threads = undefined) {
  const model = await openTransformer('test/tiny', filesOf(blobs), threads);
  await model.prepare();
  return model;
}
