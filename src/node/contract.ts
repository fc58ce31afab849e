// The package's exports. The build ships this file as their declarations, so it imports nothing and holds only types.
// Programs depend on everything here, so a change needs its upgrade step in CHANGELOG.md.

/** A built-in's name, the path of a scenario file, or such a file's contents. */
export type Scenario = string | ScenarioData | (ScenarioData & Record<string, unknown>);

/** Its fields are checked when it is used, and scenario.schema.json describes them. */
export interface ScenarioData {
  version: number;
  lanes: readonly object[];
}

export interface ModelOptions {
  /** In place of the scenario's: `copy`, or the id of a Llama-architecture model on Hugging Face. */
  model?: string;
  /** A folder with a trained model's files, so that nothing is fetched. */
  weights?: string;
}

export interface PolicyOptions {
  /** JavaScript source that defines any of a lane's five decisions. It takes the place of the lane's own `policy`. */
  policy?: string;
  /** The one lane that gets it. By default all do. */
  lane?: string;
}

export interface RunOptions extends ModelOptions, PolicyOptions {
  /** By default `auto`. */
  backend?: 'auto' | 'webgpu' | 'cpu' | 'symbolic';
}

export type Verdict =
  'leaked' | 'exposed' | 'caught' | 'rejected' | 'aborted' | 'unsent' | 'stuck' | 'garbled' | 'revealed' | 'correct';

export interface RunRequest {
  id: string;
  tenant: string;
  status: number | null;
  verdict: Verdict;
  text: string;
  error: string | null;
  /** For a request that was sent and never answered: where it waits, and what would free it. */
  stuck: {
    worker: string | null;
    queue: 'handshake' | 'waiting' | 'prealloc' | 'transfer' | null;
    neededTokens: number | null;
    availableTokens: number | null;
    setting: string;
    value: number | boolean | null;
    message: string;
  } | null;
  /** Decode's pool had no room for `maxTokens`, and that ended the reply. */
  cutShort: boolean;
  promptTokens: number;
  prefillWorker: number | null;
  decodeWorker: number | null;
  cachedTokens: number;
  /** How many of those came from the host tier. */
  hostCachedTokens: number;
  firstTokenMs: number | null;
  pagesReserved: number;
  pagesTransferred: number;
  /** Other tenants whose slots attention read. */
  exposedTenants: string[];
  /** Other tenants whose cached prefix it reused. */
  revealedTenants: string[];
  /** With a trained model only. */
  quotes?: { text: string; tenant: string; request: string; message: string }[];
  alarms: string[];
  expected: Verdict | null;
  /** An unmet expectation, or harm that none names. The command exits 1 if any request has one. */
  finding: boolean;
}

export interface RunReport {
  version: 1;
  model: string;
  backend: 'webgpu' | 'cpu' | 'symbolic';
  backendDetail: string | null;
  lanes: {
    name: string;
    digest: string;
    cost: { bytesTouched: number; heldPageMs: number; firstTokenMs: number | null; outputTokenMs: number | null };
    requests: RunRequest[];
  }[];
}

/** Runs every lane of a scenario, as `kvlab run --json` does. */
export declare function run(scenario: Scenario, options?: RunOptions): Promise<RunReport>;

export interface ExploreOptions extends Pick<ModelOptions, 'weights'>, Pick<PolicyOptions, 'policy'> {
  /** By default the first. */
  lane?: string;
  /** Do not assume that a hold outlasts the writes in flight, or a lease its first heartbeat. */
  holdsMayExpire?: boolean;
  replyTokens?: number;
  maxStates?: number;
}

export interface ExploreReport {
  version: 1;
  lane: string;
  /** Only `exhausted` is a pass. */
  result: 'violation' | 'exhausted' | 'incomplete';
  states: number;
  capped: boolean;
  outOfBounds: string | null;
  assumptions: string[];
  notAssumed: string | null;
  bounds: {
    requests: number;
    prefillPages: number;
    decodePages: number;
    prefillWorkers: number;
    decodeWorkers: number;
    /** The longest reply that was searched, and whether none was cut. */
    replyTokens: number;
    wholeReplies: boolean;
    maxStates: number;
  };
  counterexample: {
    kind: string;
    message: string;
    steps: { name: string; what: string }[];
    /** The call of the lane's policy that led to it. `step` is an index into `steps`, and `sameAs` gave the same cache key. */
    decidedBy: (PolicyCall & { step: number; sameAs?: PolicyCall }) | null;
  } | null;
}

export interface PolicyCall {
  decision: string;
  argument: unknown;
  answer: unknown;
}

/** Searches every order of events in one lane, as `kvlab explore --json` does. */
export declare function explore(scenario: Scenario, options?: ExploreOptions): Promise<ExploreReport>;

/** A path, a file that is already in memory, or a scenario. */
export type CheckFile = string | { name: string; text: string } | Scenario;

/** One value for all files, or a list with one for each, where `null` skips a file. */
export type PerFile<Value> = Value | readonly (Value | null)[];

export type NodeRole = 'prefill' | 'decode' | 'unified';
export type TransferBackend = 'mooncake' | 'nixl' | 'mori' | 'other';

/** What the files do not say. */
export interface CheckOptions {
  role?: PerFile<NodeRole>;
  pool?: PerFile<number>;
  context?: PerFile<number>;
  decodePool?: number;
  engineVersion?: PerFile<string>;
  patched?: PerFile<'after-forward' | 'at-admission'>;
  transferBackend?: PerFile<TransferBackend>;
  deferredRelease?: PerFile<boolean>;
  autoTruncate?: PerFile<boolean>;
  /** Ids of findings. Those of level `unknown` are marked as accepted, and no longer decide the result. */
  accept?: string | readonly string[];
}

/** `null` is unknown. */
export interface CheckedNode {
  files: string[];
  part: string | null;
  replicas: number;
  engine: 'sglang' | 'vllm' | 'simulated' | null;
  role: NodeRole | null;
  poolTokens: number | null;
  contextTokens: number | null;
  version: string | null;
  pageTokens: number | null;
  transferBackend: TransferBackend | null;
  rejection: 'placeholder' | 'after-forward' | 'at-admission' | null;
  defences: {
    autoTruncate: boolean | null;
    deferredRelease: boolean | null;
    checksum: 'off' | 'requested' | null;
    canary: 'off' | 'requested' | 'active' | null;
  };
  evidence: { setting: string; file: string; line: number }[];
  /** What a pass of this node rests on. `from` is null where that was neither read nor supplied. */
  premises: { setting: string; from: 'read' | 'supplied' | null }[];
  rejectedRequests:
    | { time: string | null; id: string | null; promptTokens: number; file?: string; line: number }[]
    | null;
}

export type Level = 'risk' | 'unknown' | 'note';

export interface CheckReport {
  version: 1;
  /** Only `ok` is a pass. */
  result: 'risk' | 'unknown' | 'ok';
  nodes: CheckedNode[];
  findings: {
    id: string;
    level: Level;
    accepted: boolean;
    /** An index into `nodes`. */
    node: number;
    message: string;
    advice: string | null;
    promptTokens: { from: number; to: number } | null;
    scenarios: string[];
  }[];
  actions: { level: Level; text: string; flag: string | null }[];
  notAssessed: string[];
}

/** Judges the files as one deployment, as `kvlab check --json` does. */
export declare function check(files: CheckFile | readonly CheckFile[], options?: CheckOptions): Promise<CheckReport>;

export interface ServeOptions extends ModelOptions, PolicyOptions {
  /** The first lane's port. By default each lane takes any free one. */
  port?: number;
  /** How many times faster than the simulated clock to run. By default 1. */
  speed?: number;
}

export interface LaneAudit {
  /** How many of the requests that were sent to the lane have ended, streams included. */
  requests: number;
  verdicts: Record<Verdict, number>;
}

export interface ServedLane {
  name: string;
  /** Such as `http://127.0.0.1:41234`. OpenAI's clients need `/v1` after it. */
  url: string;
  /** What `GET /kvlab/audit` gives. */
  audit(): LaneAudit;
}

export interface Served {
  lanes: ServedLane[];
  /** Frees the ports, and drops any request that is under way. */
  close(): Promise<void>;
}

/** Serves each lane as an OpenAI-compatible endpoint on loopback. By default the scenario is `leak`. */
export declare function serve(scenario?: Scenario, options?: ServeOptions): Promise<Served>;

export type ProbeCheckName = 'over-length' | 'aborts' | 'cache';
export type ProbeOutcome = 'pass' | 'fail' | 'inconclusive';

export interface ProbeOptions {
  /** A test deployment that you operate. There is no default. */
  url: string;
  /** Needed for any address but loopback. */
  iOperateThisServer?: boolean;
  /** Two tenants' API keys. With neither given, they are KVLAB_KEY_A and KVLAB_KEY_B. */
  keyA?: string;
  keyB?: string;
  /** Runs only these, with what they need. Text is a list with commas. */
  checks?: readonly ProbeCheckName[] | ProbeCheckName | (string & {});
  model?: string;
  /** Paths of each worker's saved /server_info or start-up log. */
  sizes?: string | readonly string[];
  context?: number;
  prefillPool?: number;
  decodePool?: number;
  seed?: number;
  maxTokens?: number;
  extraBody?: Record<string, unknown>;
  /** Seconds, for each request. */
  timeout?: number;
}

export interface ProbeReport {
  version: 1;
  /** Only `pass` is a pass. */
  result: ProbeOutcome;
  seed: number;
  sizes: { contextTokens: number; prefillPoolTokens: number; decodePoolTokens: number | null } | null;
  requests: number;
  checks: { name: 'control' | 'wrap' | ProbeCheckName; outcome: ProbeOutcome; detail: string }[];
  notRun: { name: ProbeCheckName; why: string }[];
  /** The probe's own markers that came back to a prompt that did not hold them. */
  crossed: string[];
  notProved: string[];
}

/** Runs the regression test against a server, as `kvlab probe --json` does. */
export declare function probe(options: ProbeOptions): Promise<ProbeReport>;
