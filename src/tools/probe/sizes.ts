import * as z from 'zod';
import { limitFor } from '../../protocol/config';
import { LIMITS } from '../../scenario/limits';
import { type Client, Interrupted } from './client';

export interface Sizes {
  contextTokens: number;
  prefillPoolTokens: number;
  /** Null when unknown: a router's /server_info describes only prefill. */
  decodePoolTokens: number | null;
}

const size = (max: number) => z.int().min(LIMITS.minPoolTokens).max(max).optional().catch(undefined);
const worker = z.object({
  disaggregation_mode: z.string().optional().catch(undefined),
  max_total_num_tokens: size(LIMITS.realPoolTokens),
  context_length: size(LIMITS.contextTokens),
});
const workers = z.array(worker).catch([]);
const infoSchema = worker.extend({ prefill: workers, decode: workers });
const modelsSchema = z.object({
  data: z.array(z.object({ id: z.string().max(1_000), max_model_len: size(LIMITS.contextTokens) })),
});

/** Flags win over the server. This also settles which model the client asks for. */
export async function findSizes(client: Client, given: Partial<Sizes>, model: string | undefined): Promise<Sizes> {
  const models = (await client.get('v1/models', modelsSchema))?.data ?? [];
  const served = model === undefined ? models[0] : models.find(({ id }) => id === model);
  client.model = model ?? served?.id ?? client.model;
  const info = (await client.get('server_info', infoSchema)) ?? (await client.get('get_server_info', infoSchema));
  const prefill = info?.prefill[0] ?? (info?.disaggregation_mode === 'decode' ? undefined : info);
  const decodePools = info?.decode.flatMap((each) => each.max_total_num_tokens ?? []) ?? [];
  const contextTokens = given.contextTokens ?? served?.max_model_len ?? prefill?.context_length;
  const prefillPoolTokens = given.prefillPoolTokens ?? prefill?.max_total_num_tokens;
  if (!contextTokens || !prefillPoolTokens) {
    const flags = [!contextTokens && '--context', !prefillPoolTokens && '--prefill-pool'].filter(Boolean).join(' and ');
    throw new Interrupted(`The server did not give its sizes, so there is nothing to aim at. Supply ${flags}.`);
  }
  const decodePoolTokens = given.decodePoolTokens ?? (decodePools.length > 0 ? Math.max(...decodePools) : null);
  return { contextTokens, prefillPoolTokens, decodePoolTokens };
}

/** The shortest prompt that each side rejects. An unknown decode is taken to accept the whole context. */
export function limitsOf({ contextTokens, prefillPoolTokens, decodePoolTokens }: Sizes) {
  return {
    prefill: limitFor(contextTokens, prefillPoolTokens),
    decode: limitFor(contextTokens, decodePoolTokens ?? contextTokens),
  };
}
