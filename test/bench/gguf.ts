// Writes SmolLM2 as llama.cpp reads it. Its numbers are f32: that loses nothing, and llama.cpp decodes BF16 several times slower.
import { open } from 'node:fs/promises';
import { openTensors } from '../../src/models/transformer/safetensors';

const ALIGNMENT = 32;
const TOKEN_TYPES = { normal: 1, control: 3 };

const u32 = (number) => Buffer.from(Uint32Array.of(number).buffer);
const u64 = (number) => Buffer.from(BigUint64Array.of(BigInt(number)).buffer);
const string = (text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
/** GGUF's number for each type, and its bytes. */
const TYPES = {
  u32: [4, u32],
  i32: [5, u32],
  f32: [6, (number) => Buffer.from(Float32Array.of(number).buffer)],
  bool: [7, (is) => Buffer.of(Number(is))],
  string: [8, string],
};
const ARRAY = 9;

function field([name, type, value]) {
  const [code, encode] = TYPES[type];
  const parts = Array.isArray(value)
    ? [u32(ARRAY), u32(code), u64(value.length), ...value.map(encode)]
    : [u32(code), encode(value)];
  return Buffer.concat([string(name), ...parts]);
}

function fieldsOf(config, { model: { vocab, merges }, added_tokens }) {
  const tokens = Object.keys(vocab).sort((a, b) => vocab[a] - vocab[b]);
  const special = new Set(added_tokens.map(({ id }) => id));
  return [
    ['general.architecture', 'string', 'llama'],
    ['llama.block_count', 'u32', config.num_hidden_layers],
    ['llama.context_length', 'u32', config.max_position_embeddings],
    ['llama.embedding_length', 'u32', config.hidden_size],
    ['llama.feed_forward_length', 'u32', config.intermediate_size],
    ['llama.attention.head_count', 'u32', config.num_attention_heads],
    ['llama.attention.head_count_kv', 'u32', config.num_key_value_heads],
    ['llama.attention.layer_norm_rms_epsilon', 'f32', config.rms_norm_eps],
    ['llama.rope.freq_base', 'f32', config.rope_theta],
    ['tokenizer.ggml.model', 'string', 'gpt2'],
    ['tokenizer.ggml.pre', 'string', 'smollm'],
    ['tokenizer.ggml.tokens', 'string', tokens],
    ['tokenizer.ggml.token_type', 'i32', tokens.map((_, id) => TOKEN_TYPES[special.has(id) ? 'control' : 'normal'])],
    ['tokenizer.ggml.merges', 'string', merges.map((merge) => [merge].flat().join(' '))],
    ['tokenizer.ggml.bos_token_id', 'u32', config.bos_token_id],
    ['tokenizer.ggml.eos_token_id', 'u32', config.eos_token_id],
    ['tokenizer.ggml.add_bos_token', 'bool', false],
  ];
}

/** Each tensor's name in GGUF and in safetensors, its shape, and whether its rows are rotated. */
function tensorsOf({ layers, hidden, inner, heads, kvHeads, headSize, vocabulary }) {
  const ofLayer = (index) =>
    [
      ['attn_norm', 'input_layernorm', [hidden]],
      ['attn_q', 'self_attn.q_proj', [heads * headSize, hidden], true],
      ['attn_k', 'self_attn.k_proj', [kvHeads * headSize, hidden], true],
      ['attn_v', 'self_attn.v_proj', [kvHeads * headSize, hidden]],
      ['attn_output', 'self_attn.o_proj', [hidden, heads * headSize]],
      ['ffn_norm', 'post_attention_layernorm', [hidden]],
      ['ffn_gate', 'mlp.gate_proj', [inner, hidden]],
      ['ffn_up', 'mlp.up_proj', [inner, hidden]],
      ['ffn_down', 'mlp.down_proj', [hidden, inner]],
    ].map(([ours, theirs, ...rest]) => [`blk.${index}.${ours}`, `model.layers.${index}.${theirs}`, ...rest]);
  return [
    ['token_embd', 'model.embed_tokens', [vocabulary, hidden]],
    ['output_norm', 'model.norm', [hidden]],
    ...Array.from({ length: layers }, (_, index) => ofLayer(index)).flat(),
  ];
}

/** llama.cpp rotates neighbouring numbers, where Hugging Face pairs the two halves of a head. */
function widened(bits, columns, rotatedHeadSize) {
  const words = new Uint32Array(bits.length);
  for (let row = 0; row < bits.length / columns; row++) {
    const place = row % rotatedHeadSize;
    const from = rotatedHeadSize ? row - place + (place >> 1) + ((place & 1) * rotatedHeadSize) / 2 : row;
    for (let column = 0; column < columns; column++)
      words[row * columns + column] = bits[from * columns + column] << 16;
  }
  return words;
}

export async function writeGguf(path, files, shape) {
  const json = async (name) => JSON.parse(await (await files.open(name)).text());
  const [fields, tensors] = [fieldsOf(await json('config.json'), await json('tokenizer.json')), tensorsOf(shape)];
  let offset = 0;
  const infos = tensors.flatMap(([name, , sizes]) => {
    const info = [string(`${name}.weight`), u32(sizes.length), ...sizes.toReversed().map(u64), u32(0), u64(offset)];
    offset += sizes.reduce((bytes, size) => bytes * size, 4);
    return info;
  });
  const header = Buffer.concat([
    Buffer.from('GGUF'),
    u32(3),
    u64(tensors.length),
    u64(fields.length),
    ...fields.map(field),
    ...infos,
  ]);
  const [file, { tensor }] = [await open(path, 'w'), await openTensors(files)];
  await file.appendFile(Buffer.concat([header], Math.ceil(header.length / ALIGNMENT) * ALIGNMENT));
  for (const [, name, sizes, isRotated] of tensors) {
    const bits = await tensor(`${name}.weight`, ...sizes).read(0, sizes[0]);
    await file.appendFile(widened(bits, sizes[1] ?? 1, isRotated ? shape.headSize : 0));
  }
  await file.close();
}
