import { expect, test } from 'vitest';
import { InputError } from '../../src/base/errors';
import { textPieces } from '../../src/base/text-pieces';
import { oneLane } from '../support/scenarios';
import { jsonBlob, openTiny, safetensors, TINY, tinyBlobs, tinyTensors } from '../support/tiny-llama';
import { laneOn } from '../support/trained';

const WEIGHTS = 'model.safetensors';
const withFile = (name, change) => {
  const blobs = tinyBlobs();
  const changed = change(blobs.get(name));
  if (changed) return blobs.set(name, changed);
  blobs.delete(name);
  return blobs;
};
const withConfig = (changes) => withFile('config.json', () => jsonBlob({ ...TINY, ...changes }));
const withNumber = (number, dtype) => {
  const tensors = tinyTensors();
  tensors['model.layers.1.mlp.up_proj.weight'].numbers[77] = number;
  return withFile(WEIGHTS, () => safetensors(tensors, dtype));
};
const withTemplate = (source) => withFile('chat_template.jinja', () => new Blob([source]));

test.each([
  ['the architecture as "gpt2". Only "llama"', () => withFile('config.json', () => jsonBlob({ model_type: 'gpt2' }))],
  ['config.json is missing', () => withFile('config.json', () => null)],
  ['config.json is damaged', () => withFile('config.json', (blob) => blob.slice(0, 40))],
  ['hidden_size: Too big', () => withConfig({ hidden_size: 1e9 })],
  ['biases are not supported', () => withConfig({ attention_bias: true })],
  ['quantised weights', () => withConfig({ quantization_config: {} })],
  ['rope_scaling.rope_type', () => withConfig({ rope_scaling: { rope_type: 'yarn' } })],
  ['as many heads to each key head', () => withConfig({ num_key_value_heads: 4 })],
  ['as 140 x 72, and config.json calls for 144 x 72', () => withConfig({ intermediate_size: 144 })],
  ['has no model.layers.2.input_layernorm.weight', () => withConfig({ num_hidden_layers: 3 })],
  ['more layers than config.json', () => withConfig({ num_hidden_layers: 1 })],
  ['model.safetensors is missing', () => withFile(WEIGHTS, () => null)],
  ['is cut short', () => withFile(WEIGHTS, (blob) => blob.slice(0, -1))],
  ['is cut short', () => withFile(WEIGHTS, (blob) => blob.slice(0, 100))],
  ['is not a safetensors file', () => withFile(WEIGHTS, () => new Blob([]))],
  ['Git LFS', () => withFile(WEIGHTS, () => new Blob(['version https://git-lfs.github.com/spec/v1']))],
  ['as "I8"', () => withFile(WEIGHTS, () => safetensors(tinyTensors(), 'I8'))],
  ['up_proj.weight holds a number that is not finite', () => withNumber(Number.NaN, 'BF16')],
  ['up_proj.weight holds a number that is not finite', () => withNumber(Number.POSITIVE_INFINITY, 'F32')],
  ['tokenizer.json cannot be used', () => withFile('tokenizer.json', () => jsonBlob({ decoder: null }))],
  ['The chat template cannot be used', () => withTemplate('{% for %}')],
  ['it leaves the message out', () => withTemplate('hello')],
])('is refused, with “%s”', async (message, blobs) => {
  const error = await openTiny(blobs()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toContain(message);
});

const replyOf = async (blobs) =>
  (await laneOn(await openTiny(blobs), oneLane({}, [{ prompt: 'the key' }]))).requests[0].tokens.map(
    ({ token }) => token,
  );

test('weights so large that they overflow give an error, and no token', async () => {
  const tensors = tinyTensors();
  tensors['lm_head.weight'].numbers.fill(3e38);
  await expect(replyOf(withFile(WEIGHTS, () => safetensors(tensors)))).rejects.toThrow('overflowed');
});

test('weights in several files, of several types, give the same reply', async () => {
  const blobs = withFile(WEIGHTS, () => null);
  const entries = Object.entries(tinyTensors());
  const fileOf = (index) => `part-${index % 2}.safetensors`;
  for (const [part, dtype] of ['BF16', 'F16'].entries())
    blobs.set(fileOf(part), safetensors(Object.fromEntries(entries.filter((_, index) => index % 2 === part)), dtype));
  const weight_map = Object.fromEntries(entries.map(([name], index) => [name, fileOf(index)]));
  expect(await replyOf(blobs.set(`${WEIGHTS}.index.json`, jsonBlob({ weight_map })))).toEqual(
    await replyOf(tinyBlobs()),
  );
});

const textOf = ({ bytesOf }, tokens) => textPieces(tokens.map(bytesOf)).join('');
const typedText = (tokenizer, { tokens, typed }) =>
  textOf(tokenizer, tokens.slice(typed.position, typed.position + typed.count));

test.each(['the key', '', '\n é🔑\u0000\u00ad\u00a0~ <|end|>x', ' user: assistant'])(
  '%j is all that counts as typed',
  async (content) => {
    const { tokenizer } = await openTiny();
    const framed = tokenizer.chat.frame([{ role: 'user', content }]);
    expect(textOf(tokenizer, framed.tokens)).toBe(`<|start|> user:${content}<|end|><|start|> assistant`);
    expect([framed, tokenizer.chat.cut(content)].map((each) => typedText(tokenizer, each))).toEqual([content, content]);
  },
);

test('a model with no template and a SentencePiece vocabulary gets its start token and the bare text', async () => {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>`);
  const pieces = ['<unk>', '<s>', '</s>', ...bytes, '▁', 'a', '▁a'];
  const blobs = withFile('tokenizer_config.json', () => null).set(
    'tokenizer.json',
    jsonBlob({
      added_tokens: pieces.slice(0, 3).map((content, id) => ({ id, content, special: true })),
      normalizer: { type: 'Replace', pattern: { String: ' ' }, content: '▁' },
      pre_tokenizer: null,
      post_processor: {
        type: 'TemplateProcessing',
        single: [{ SpecialToken: { id: '<s>', type_id: 0 } }, { Sequence: { id: 'A', type_id: 0 } }],
        pair: [],
      },
      decoder: { type: 'ByteFallback' },
      model: {
        type: 'BPE',
        byte_fallback: true,
        vocab: Object.fromEntries(pieces.map((piece, id) => [piece, id])),
        merges: [['▁', 'a']],
      },
    }),
  );
  const { tokenizer } = await openTiny(blobs);
  const framed = tokenizer.chat.frame([{ role: 'user', content: 'é a' }]);
  expect(framed.tokens).toEqual([1, 3 + 0xc3, 3 + 0xa9, pieces.indexOf('▁a')]);
  expect(typedText(tokenizer, framed)).toBe('é a');
});
