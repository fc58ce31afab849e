// Works out how many nodes a log describes, and which lines are whose.
import { readArgument, readCommand, readPythonArguments } from './arguments';
import type { LogLine } from './lines';
import { type Fact, type Facts, type Node, parseTokens } from './node';

/** How far a node's start-up has got, in the order that it prints them. */
const STAGES = { command: 0, arguments: 1, running: 2 };

interface StartUp extends Pick<Node, 'engine' | 'facts'> {
  stream: string;
  stage: number;
  line: number;
  /** It has printed SGLang's summary line, which is trusted over the rest. */
  summarised: boolean;
  vllmBlocks?: Fact<number>;
}

export class StartUps {
  readonly all: StartUp[] = [];
  private readonly exported: Facts = {};
  /** What fits every node in the file, such as a version from `pip freeze` or a context from /v1/models. */
  readonly shared: Facts = {};

  command(lines: LogLine[], launch: LogLine): void {
    Object.assign(this.start('sglang', launch, STAGES.command).facts, readCommand(lines));
  }

  worker(facts: Facts, line: number): void {
    this.all.push({ engine: 'sglang', facts, stream: `json ${line}`, stage: STAGES.running, line, summarised: true });
  }

  /** Each pattern is tied to the start of the message, as a log may also quote its users' prompts. */
  message(logged: LogLine): void {
    const { text, line } = logged;
    const find = (pattern: RegExp): string[] | undefined => text.match(pattern)?.slice(1);
    const [serverArguments] = find(/^server_args=(?:\w*ServerArgs\(|\{)(.*)/s) ?? [];
    const [variable = '', setting = ''] = find(/^(?:[+-] )?(?:export )?(SGLANG_\w+)=(\S+)/) ?? [];
    const [installed = ''] = find(/^sglang(?:==|:\s+)(\S+)$/) ?? [];
    Object.assign(this.exported, readArgument(variable, setting, line));
    Object.assign(this.shared, readArgument('version', installed, line, 'the installed sglang'));
    if (serverArguments !== undefined) this.arguments(readPythonArguments(serverArguments, line), logged);
    else if (/^max_total_num_tokens=/.test(text)) this.summary(logged);
    else if (/^(INFO|WARNING) \d\d-\d\d |^GPU KV cache|^Maximum concurrency/.test(text)) this.vllm(logged);
    else this.sglang(logged);
  }

  private arguments(facts: Facts, logged: LogLine): void {
    const fits = ({ stream, stage, facts: { role } }: StartUp): boolean =>
      (stream === logged.stream || stream === '') &&
      stage === STAGES.command &&
      (!role || role.inferred || !facts.role || role.value === facts.role.value);
    const node = this.all.findLast(fits) ?? this.start('sglang', logged);
    Object.assign(node, { stream: logged.stream, stage: STAGES.arguments, facts: { ...node.facts, ...facts } });
    // It is now the one that later lines belong to.
    this.all.push(...this.all.splice(this.all.indexOf(node), 1));
  }

  private summary(logged: LogLine): void {
    const node = this.running('sglang', logged);
    const facts = readPythonArguments(`${logged.text},`, logged.line);
    const poolTokens = node.summarised ? smaller(node.facts.poolTokens, facts.poolTokens) : facts.poolTokens;
    Object.assign(node.facts, facts, poolTokens && { poolTokens });
    node.summarised = true;
  }

  private sglang(logged: LogLine): void {
    const size = (pattern: RegExp, source: string): Fact<number> | undefined => sizeIn(logged, pattern, source);
    const allocated = size(/^KV Cache is allocated\..{0,80}?#tokens: (\d+),/, '#tokens');
    const limit = size(
      /^Input length \(\d+ tokens\) exceeds the maximum allowed length \((\d+) tokens\)/,
      'the maximum allowed length',
    );
    const canary = logged.text.startsWith('install_canary:');
    if (!allocated && !limit && !canary && !/^(KV Cache is|Memory pool end|(Prefill|Decode) batch)/.test(logged.text))
      return;
    const { facts, summarised } = this.running('sglang', logged);
    // Every rank prints its own copy of the pool. They are never added up.
    if (allocated && !summarised) facts.poolTokens = smaller(facts.poolTokens, allocated);
    if (limit) facts.limitTokens = smaller(facts.limitTokens, limit);
    if (canary) facts.canary = { value: 'active', line: logged.line, source: 'install_canary' };
  }

  /** vLLM's processes each have a prefix, so the stream is ignored where it is a process id. */
  private vllm(logged: LogLine): void {
    const text = logged.text.replace(/^\w+ [\d-]+ [\d:]+ \[?[\w./]+:\d+\] /, '');
    const size = (pattern: RegExp, source: string) => sizeIn({ ...logged, text }, pattern, source);
    const pool = size(/^GPU KV cache size: ([\d,]+) tokens/, 'GPU KV cache size');
    const context = size(/^Maximum concurrency for ([\d,]+) tokens per request/, 'Maximum concurrency');
    const blocks = size(/^# (?:GPU|cuda) blocks: (\d+),/i, 'GPU blocks');
    const concurrency = text.match(/^Maximum concurrency for .*: ([\d.]+)x/)?.[1];
    const [version] =
      text.match(/^(?:vLLM API server version|Initializing an? (?:V\d )?LLM engine) \(?([^\s)]+)/)?.slice(1) ?? [];
    if (!pool && !context && !blocks && !version) return;
    const node = this.running('vllm', { ...logged, stream: /^\d+$/.test(logged.stream) ? '' : logged.stream });
    const { facts } = node;
    Object.assign(facts, readArgument('version', version ?? '', logged.line));
    node.vllmBlocks = blocks ?? node.vllmBlocks;
    if (pool) facts.poolTokens = smaller(facts.poolTokens, pool);
    if (context) facts.contextTokens = context;
    if (!context || !node.vllmBlocks || !concurrency || facts.poolTokens) return;
    // Older versions count blocks and do not log their size. The concurrency is pool over context, which gives it.
    const blockTokens = Math.round((Number(concurrency) * context.value) / node.vllmBlocks.value);
    if (blockTokens > 0)
      facts.poolTokens = {
        ...node.vllmBlocks,
        value: node.vllmBlocks.value * blockTokens,
        source: `GPU blocks of ${blockTokens}`,
      };
  }

  private running(engine: Node['engine'], logged: LogLine): StartUp {
    const ofStream = this.all.filter((node) => node.engine === engine && node.stream === logged.stream);
    const [previous, latest] = [ofStream.at(-2), ofStream.at(-1)];
    // Two nodes began and neither has got this far, so the line could be either's.
    const mixed = previous && latest && previous.stage === latest.stage && latest.stage < STAGES.running;
    const ambiguous = mixed && previous.facts.role?.value !== latest.facts.role?.value;
    const node = latest && !ambiguous ? latest : this.start(engine, logged);
    node.stage = STAGES.running;
    return node;
  }

  private start(engine: Node['engine'], { stream, line }: LogLine, stage = STAGES.running): StartUp {
    const facts = engine === 'sglang' ? { ...this.exported } : {};
    const node = { engine, facts, stream, stage, line, summarised: false };
    this.all.push(node);
    return node;
  }
}

function sizeIn({ text, line }: LogLine, pattern: RegExp, source: string): Fact<number> | undefined {
  const value = parseTokens(text.match(pattern)?.[1] ?? '');
  return value === undefined ? undefined : { value, line, source };
}

/** Data-parallel ranks can have pools of different sizes, and the smallest rejects first. */
function smaller(known: Fact<number> | undefined, found: Fact<number> | undefined): Fact<number> | undefined {
  return known && (!found || known.value <= found.value) ? known : found;
}
