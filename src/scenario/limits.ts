export const SCENARIO_VERSION = 1;

export const PAGE_SIZES = [1, 2, 4, 8, 16, 32, 64, 128, 256] as const;

/** Common settings in SGLang. */
export const USUAL_PAGE_TOKENS = 64;
export const USUAL_CHUNK_TOKENS = 16_384;

export const TIME_UNITS = ['s', 'ms', 'us', 'ns'] as const;
export type TimeUnit = (typeof TIME_UNITS)[number];

export const LIMITS = {
  fileBytes: 16 * 2 ** 20,
  /** For logs and traffic traces. */
  logBytes: 256 * 2 ** 20,
  /** The keys of a pool this size exactly fill WebGPU's default binding. */
  poolTokens: 2 ** 21,
  /** Of each role. */
  workers: 64,
  /** All the pools of one lane: sixteen of the largest. */
  fleetTokens: 2 ** 25,
  /** For a pool that is replayed or probed, whose tokens are not stored here. */
  realPoolTokens: 2 ** 28,
  /** Leaves room for a prompt under the limit of a pool less six. */
  minPoolTokens: 8,
  contextTokens: 2 ** 24,
  promptTokens: 2 ** 22,
  totalPromptTokens: 2 ** 25,
  outputTokens: 2 ** 17,
  requests: 10_000,
  faults: 64,
  lanes: 8,
  scheduleSteps: 100_000,
  tenants: 1_000,
  nameLength: 64,
  titleLength: 200,
  descriptionLength: 2_000,
  stopLength: 256,
  policyLength: 20_000,
  policyMemoryBytes: 16 * 2 ** 20,
  timeMs: 7 * 24 * 3_600_000,
  seed: 2 ** 32 - 1,
} as const;
