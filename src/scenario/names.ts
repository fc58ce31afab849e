export const SCENARIO_VERSION = 1;

export const REJECTIONS = ['placeholder', 'after-forward', 'at-admission'] as const;

export const VERDICTS = ['leaked', 'exposed', 'caught', 'rejected', 'aborted', 'stuck', 'garbled', 'correct'] as const;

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
  /** For a pool that is replayed or probed, whose tokens are not stored here. */
  realPoolTokens: 2 ** 28,
  /** Leaves room for a prompt under the limit of a pool less six. */
  minPoolTokens: 8,
  contextTokens: 2 ** 24,
  promptTokens: 2 ** 22,
  totalPromptTokens: 2 ** 25,
  outputTokens: 2 ** 17,
  requests: 10_000,
  lanes: 8,
  scheduleSteps: 100_000,
  tenants: 1_000,
  nameLength: 64,
  titleLength: 200,
  descriptionLength: 2_000,
  stopLength: 256,
  timeMs: 7 * 24 * 3_600_000,
  seed: 2 ** 32 - 1,
} as const;

export const CANARY_MODES = ['off', 'log', 'raise'] as const;
export const PAGE_TAG_MODES = ['off', 'on-allocate', 'on-write'] as const;

export const NO_DEFENCES = {
  lengthCheck: false,
  checksum: false,
  canary: 'off',
  pageTags: 'off',
  deferredRelease: false,
  holdMs: 30_000,
  maxTransferPages: null,
  patientProxy: false,
  zeroOnRelease: false,
  autoTruncate: false,
} as const;

/** Each fault, with its timing field and that field's default. */
export const FAULT_TIMINGS = {
  'prefill-rejects': {},
  'lose-transfer': {},
  disconnect: { afterMs: 16 },
  'slow-transfer': { msPerPage: 20 },
  'lose-drain-ack': {},
  'release-early': { afterMs: 30 },
  'release-twice': { afterMs: 50 },
} as const;
