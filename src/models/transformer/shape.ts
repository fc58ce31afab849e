// A model's sizes, from its config.json.

import * as z from 'zod';
import { quote } from '../../base/format';
import type { ModelFiles } from './files';
import { fileError, parseAs, readJson, readText } from './files';
import { frequenciesOf, rotarySchema } from './rotary';

export interface Shape {
  layers: number;
  hidden: number;
  inner: number;
  heads: number;
  /** Each is shared by `heads / kvHeads` neighbouring heads. */
  kvHeads: number;
  headSize: number;
  vocabulary: number;
  epsilon: number;
  /** The embedding is also the output matrix. */
  tied: boolean;
  /** Radians that each pair of a head's numbers turns for each position. */
  frequencies: Float32Array;
  endTokens: number[];
}

const CONFIG = 'config.json';
const GENERATION_CONFIG = 'generation_config.json';

const size = (most: number) => z.int().min(1).max(most);
/** Kernels work on four numbers at a time. */
const width = (most: number) => size(most).multipleOf(4);
const noBias = z.literal(false, { error: 'must be false, as biases are not supported' }).nullish();
const endsSchema = z.object({ eos_token_id: z.union([z.int(), z.array(z.int())]).nullish() });

const configSchema = endsSchema.extend({
  num_hidden_layers: size(256),
  hidden_size: width(16_384),
  intermediate_size: width(65_536),
  num_attention_heads: size(128),
  num_key_value_heads: size(128).nullish(),
  head_dim: width(512).nullish(),
  vocab_size: size(2 ** 18),
  rms_norm_eps: z.number().positive().default(1e-6),
  tie_word_embeddings: z.boolean().default(false),
  hidden_act: z.literal('silu').optional(),
  attention_bias: noBias,
  mlp_bias: noBias,
  quantization_config: z.null({ error: 'quantised weights are not supported' }).optional(),
  rope_theta: z.number().positive().default(10_000),
  rope_scaling: rotarySchema.nullish(),
  rope_parameters: rotarySchema.nullish(),
});

export async function readShape(files: ModelFiles): Promise<Shape> {
  const text = await readText(files, CONFIG);
  const { model_type: family } = parseAs(files, CONFIG, text, z.object({ model_type: z.string() }));
  if (family !== 'llama')
    throw fileError(files, CONFIG, `gives the architecture as ${quote(family)}. Only "llama" is supported.`);
  const config = parseAs(files, CONFIG, text, configSchema);
  const heads = config.num_attention_heads;
  const kvHeads = config.num_key_value_heads ?? heads;
  const headSize = config.head_dim ?? config.hidden_size / heads;
  if (heads % kvHeads !== 0 || headSize % 4 !== 0) {
    throw fileError(files, CONFIG, 'needs heads of a multiple of four numbers, and as many heads to each key head.');
  }
  const generation = files.sizes.has(GENERATION_CONFIG) ? await readJson(files, GENERATION_CONFIG, endsSchema) : {};
  return {
    layers: config.num_hidden_layers,
    hidden: config.hidden_size,
    inner: config.intermediate_size,
    heads,
    kvHeads,
    headSize,
    vocabulary: config.vocab_size,
    epsilon: config.rms_norm_eps,
    tied: config.tie_word_embeddings,
    frequencies: frequenciesOf(headSize, config.rope_theta, config.rope_parameters ?? config.rope_scaling),
    endTokens: [config.eos_token_id ?? [], generation.eos_token_id ?? []].flat(),
  };
}

/** Numbers that one layer keeps for a token: every key head's key, then every value. */
export function slotNumbers({ kvHeads, headSize }: Shape): number {
  return 2 * kvHeads * headSize;
}

export function layerPlane(layer: number): string {
  return `layer-${layer}`;
}

/** The kernels store four scores at a time, so a row of them may be longer than the vocabulary. */
export function logitsOf(vocabulary: number): number {
  return 4 * Math.ceil(vocabulary / 4);
}
