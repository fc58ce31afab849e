// YAML, and JSON of the same shapes: Kubernetes objects of any kind, Compose files, and an engine's file of options.
import { group } from 'd3';
import type { Document, Node as Yaml } from 'yaml';
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseAllDocuments, visit } from 'yaml';
import { inputError } from '../../../base/errors';
import { count } from '../../../base/format';
import { sha256Hex } from '../../../base/hash';
import { parseWhole } from '../../../base/numbers';
import { bareObservation, type Fact, joinFacts, type Reading } from '../facts';
import { baseName } from '../node';
import { oldest } from '../releases';
import { type Argument, isVariable, optionNamed, readArguments } from './arguments';
import { launches, readLaunch, versionOfImage, type Word } from './launch';
import { Shell, UNKNOWN } from './shell';

const YAML_KEY =
  /^[ \t-]*(apiVersion|services|containers|command|args|image|model([-_]path)?|disaggregation[-_]mode|context[-_]length):/m;
const JSON_KEY = /"(apiVersion|containers|Entrypoint)"\s*:/;
/** Templates, and records of what was applied, repeat a container without being one. */
const SKIPPED = /^(x-|metadata$|status$|initcontainers$|\w+probe$|healthcheck$|lifecycle$)/;
/** In an object that showed no node: a chart's values, an overlay or an operator's resource may still make or change one. */
const SIGN_OF_AN_ENGINE =
  /lmsysorg\/sglang|vllm-openai|disaggregation[-_]?mode|kv[-_]transfer[-_]config|^kind: *\w*(InferenceService|DynamoGraph)|^[ \t]*chart:.*(sglang|vllm|llm-d|dynamo)/im;
/** These bring in, or change, containers that the file does not show. */
const REFERS_ELSEWHERE = /^(include:|kind: *Kustomization\b)|^[ \t-]*(extends|baseRefs|extraArgs):/m;
const WORKLOAD = /^kind: *(Deployment|StatefulSet|DaemonSet|LeaderWorkerSet|Pod)[ \t]*$/m;
/** Helm, Jinja, and the usual ways to write "fill this in". */
export const TEMPLATE =
  /\{[{%]|(?<![<\w\\|])<[a-zA-Z][\w .:/-]{0,80}\w>|\b__[A-Z_]{2,80}__\b|[@%][A-Z_]{3,80}[@%]|\b(CHANGE|REPLACE)_?ME\b/;
/** These cannot change how an engine starts, except through `envFrom`, which is judged apart. */
const INERT = /^kind: *(Secret|PrometheusRule)[ \t]*$/m;
/** Anchors can make a small file stand for a vast one. */
const MAX_VISITS = 1_000_000;
/** The parser needs about a kilobyte for each. */
const MAX_ENTRIES = 300_000;
const ENTRY = /\S[ \t]*\n|[,[{]|- +-/g;
/** Programs that run beside an engine, often from its image. */
const HELPER =
  /\b(mooncake[._](master|client|http_metadata_server|mooncake_store_service)|lmcache_(server|controller)|etcd|nats-server|redis-server|bench_serving|huggingface-cli)\b|^hf$|(proxy|router|sidecar|exporter|front-?end)(_server)?(\.py|:[^/]*)?$/;

/** What a container takes from the objects around it. */
interface Inherited {
  variables: Argument[];
  variablesFrom: string[];
  replicas?: number;
  isFollower?: boolean;
  isFrontEnd?: boolean;
}

function inherit(outer: Inherited, inner: Inherited): Inherited {
  const variablesFrom = [...outer.variablesFrom, ...inner.variablesFrom];
  return { ...inner, variables: [...outer.variables, ...inner.variables], variablesFrom };
}

interface Container {
  node: Yaml;
  fields: Map<string, Yaml>;
  inherited: Inherited;
}

const COMMAND_FIELDS = ['entrypoint', 'command', 'cmd', 'args'];

/** A digest of a ConfigMap's name, or of a file's without its folder. */
export const nameOfSource = (name: string): string => sha256Hex(baseName(name));

/** Keeps the lines where they are. Slurm's directives only look like comments. */
export const withoutComments = (text: string): string => text.replace(/(?<!\S)#(?!SBATCH).*/g, '');

export const looksLikeManifest = (text: string): boolean =>
  (/^[[{]/.test(text.trimStart()) ? JSON_KEY : YAML_KEY).test(text) && !text.includes('server_args=');

/** False if it is not such a file, or has a mistake, as a template has. Then nothing has been read. */
export function readManifests(written: string, found: Reading): boolean {
  if (!looksLikeManifest(written)) return false;
  if ((written.match(ENTRY)?.length ?? 0) > MAX_ENTRIES)
    throw inputError(
      `It has over ${count(MAX_ENTRIES)} lines or items of YAML. Give only the objects that run engines.`,
    );
  const parse = (text: string) => {
    const lines = new LineCounter();
    const documents = parseAllDocuments(text, { lineCounter: lines, uniqueKeys: false, prettyErrors: false });
    return documents.some(({ errors }) => errors.length > 0) ? undefined : { text, lines, documents, visits: 0 };
  };
  // kubectl lets a quoted command go on with no more indentation, which YAML does not.
  const file = parse(written) ?? parse(written.replace(/\\\n|\n(?=[ \t]*--\w)/g, `$&${' '.repeat(64)}`));
  if (!file) return false;
  const { text, documents } = file;
  const readers = documents.map((document) => new Manifest(document, file, found));
  for (const reader of readers) reader.read();
  if (file.visits > MAX_VISITS) found.observations.push(bareObservation(null, 'command', 1));
  // A container of no engine that we know may still run one, behind a script.
  found.isUnderstood = /\bapiVersion\b/.test(text) && readers.every(({ containers }) => containers.length === 0);
  return found.isUnderstood || found.hasRouter || found.observations.length > 0;
}

class Manifest {
  readonly containers: Container[] = [];
  private hasHelper = false;
  private readonly versions: Fact<string>[] = [];
  private readonly anchored = new Map<unknown, Yaml | undefined>();

  constructor(
    private readonly document: Document,
    private readonly file: { text: string; lines: LineCounter; visits: number },
    private readonly found: Reading,
  ) {}

  read(): void {
    const { document, found } = this;
    const [known, hadRouter] = [found.observations.length, found.hasRouter];
    found.hasRouter = false;
    // The library would search the whole document for each alias.
    const anchors = new Map<string, Yaml>();
    visit(document, {
      Node: (_, node) =>
        void (isAlias(node)
          ? this.anchored.set(node, anchors.get(node.source))
          : node.anchor && anchors.set(node.anchor, node)),
    });
    this.walk(document.contents, { variables: [], variablesFrom: [] });
    for (const container of this.withTemplatesApplied()) this.container(container);
    // A recipe names its image once, apart from the options of its roles.
    const version = oldest(this.versions);
    for (const { source, facts } of found.observations.slice(known))
      if (source === 'config' && version) facts.version ??= version;
    const source = withoutComments(this.file.text.slice(document.range?.[0], document.range?.[1]));
    const isSilent = found.observations.length === known && !found.hasRouter && !/^kind: *Service[ \t]*$/m.test(source);
    // A workload with no image is a patch of another, or is cut off.
    const isPart = WORKLOAD.test(source) && !this.containers.some(({ fields }) => fields.has('image'));
    if (!INERT.test(source)) found.isTemplate ||= TEMPLATE.test(source);
    if ((isSilent && (isPart || (!this.hasHelper && SIGN_OF_AN_ENGINE.test(source)))) || REFERS_ELSEWHERE.test(source))
      found.observations.push(bareObservation(null, 'command', this.wordOf(document.contents ?? undefined).line));
    found.hasRouter ||= hadRouter;
  }

  private walk(given: unknown, outer: Inherited): void {
    const node = this.resolve(given);
    if (++this.file.visits > MAX_VISITS) return;
    if (isSeq(node)) for (const item of node.items) this.walk(item, outer);
    if (isScalar(node) && launches(String(node.value))) this.start(outer, (shell) => this.script(shell, node));
    if (isScalar(node)) this.versions.push(...[versionOfImage(this.wordOf(node)).version ?? []].flat());
    if (!isMap(node)) return;
    const fields = this.fieldsOf(node);
    const text = (name: string, from = fields): string => this.wordOf(from.get(name)).text ?? '';
    const variables = ['env', 'envs', 'environment'].flatMap((name) => this.variablesOf(fields.get(name)));
    const inherited: Inherited = {
      ...inherit(outer, { ...outer, variables, variablesFrom: this.sourcesIn(fields) }),
      replicas: parseWhole(text('replicas') || text('replicas', this.fieldsOf(fields.get('deploy')))) ?? outer.replicas,
      isFrontEnd: outer.isFrontEnd || text('componenttype') === 'frontend',
    };
    this.file.visits += inherited.variables.length + inherited.variablesFrom.length;
    if (text('kind') === 'ConfigMap')
      this.found.names.push(this.nameOfConfigMap(text('name', this.fieldsOf(fields.get('metadata')))));
    if (['image', 'command', 'args', 'entrypoint'].some((name) => fields.has(name) && !isMap(fields.get(name))))
      this.containers.push({ node, fields, inherited });
    else if (!this.options(node, fields, inherited)) {
      // A ConfigMap's variables may reach any container.
      const loose = readArguments(this.variablesOf(node).filter(({ name }) => isVariable(name)));
      this.found.shared = joinFacts(this.found.shared, loose.facts);
      for (const [name, value] of fields) {
        const isFollower =
          inherited.isFollower || (/^worker(template)?$/.test(name) && fields.has(name.replace('worker', 'leader')));
        if (!SKIPPED.test(name)) this.walk(value, { ...inherited, isFollower });
      }
    }
  }

  /** A container with no image patches the template of its name, which is then no node of its own. */
  private withTemplatesApplied(): Container[] {
    const isTemplate = ({ fields }: Container): boolean => !COMMAND_FIELDS.some((name) => fields.has(name));
    const nameOf = ({ fields }: Container) => this.wordOf(fields.get('name')).text;
    const [templates, applied] = [group(this.containers.filter(isTemplate), nameOf), new Set<Container>()];
    const patched = this.containers.map((patch) => {
      const [base, another] = (!patch.fields.has('image') && templates.get(nameOf(patch))) || [];
      if (!base || another) return patch;
      applied.add(base);
      const inherited = inherit(base.inherited, patch.inherited);
      return { ...patch, fields: new Map([...base.fields, ...patch.fields]), inherited };
    });
    return patched.filter((container) => !applied.has(container));
  }

  private container({ node, fields, inherited }: Container): void {
    const image = this.wordOf(fields.get('image'));
    this.start(inherited, (shell) => {
      Object.assign(shell.environment, versionOfImage(image));
      shell.environment.allVariables = { value: true, line: image.line, source: 'its container' };
      if (fields.has('build')) shell.doubt('versionInDoubt', image.line, 'build');
      const words = COMMAND_FIELDS.flatMap((name) => this.wordsOf(shell, fields.get(name)));
      // Its official image runs `vllm serve`, and a Compose file's `command` only adds to that.
      const isBare = /(^|\/)vllm\/vllm-openai\b/.test(image.text ?? '') && !fields.has('entrypoint');
      const isServed =
        isBare && /^--|\//.test(words[0]?.text ?? '') && !(fields.has('command') && /^[./]/.test(words[0]?.text ?? ''));
      shell.run(isServed ? [{ ...image, text: 'vllm' }, { ...image, text: 'serve' }, ...words] : words);
      const isHelper = [image, ...words.slice(0, 3)].some(({ text = '' }) => HELPER.test(text));
      this.hasHelper ||= isHelper;
      const named = (['sglang', 'vllm'] as const).find((name) => image.text?.includes(name));
      for (const observation of shell.observations) observation.engine ??= named ?? null;
      if (shell.observations.length > 0 || shell.hasRouter || inherited.isFrontEnd || isHelper) return;
      const source = this.file.text.slice(node.range?.[0], node.range?.[1]);
      const engine = named ?? (source.includes('--kv-transfer-config') ? 'vllm' : null);
      // Its image or its script starts the engine, and may add to these flags.
      const launch = engine && readLaunch(words, { engine, start: 0 }, shell.environment, true);
      if (launch) shell.observations.push({ ...launch, line: image.line });
      else if (/\.com\/gpu|--disaggregation-mode|SGLANG_/.test(source))
        shell.observations.push(bareObservation(null, 'command', image.line));
    });
  }

  private start(inherited: Inherited, run: (shell: Shell) => void): void {
    const { variables, variablesFrom, replicas, isFollower, isFrontEnd } = inherited;
    const shell = new Shell();
    for (const { name, text = UNKNOWN, line } of variables) shell.set(name, text, line);
    run(shell);
    shell.finish();
    this.found.hasRouter ||= shell.hasRouter || Boolean(isFrontEnd);
    for (const observation of shell.observations) {
      if (isFollower) observation.facts.nodeRank = { value: 1, line: observation.line, source: 'workerTemplate' };
      this.found.observations.push({ ...observation, variablesFrom, replicas: Math.max(1, replicas ?? 1) });
    }
  }

  /** What `--config` names. The command may add to it, so nothing is taken to be at its default. */
  private options(node: Yaml, fields: Map<string, Yaml>, { variables }: Inherited): boolean {
    const named = [...fields].flatMap(([source, value]) => {
      const name = optionNamed(source);
      return name ? [{ name, source, ...this.wordOf(value), ...(isMap(value) && { text: 'true' }) }] : [];
    });
    const has = (...names: string[]): boolean => named.some(({ name }) => names.includes(name));
    const isSglang = has('disaggregation_mode', 'context_length', 'max_total_tokens', 'model_path');
    if (!isSglang && !has('max_model_len', 'kv_transfer_config')) return false;
    const { line } = this.wordOf(node);
    const engine = isSglang ? 'sglang' : 'vllm';
    this.found.observations.push({ engine, source: 'config', line, ...readArguments([...variables, ...named]) });
    return true;
  }

  /** Each ConfigMap, Secret or file that variables are taken from. */
  private sourcesIn(fields: Map<string, Yaml>): string[] {
    return ['envfrom', 'env_file', 'envfromsecret'].flatMap((field) => {
      const node = fields.get(field);
      return (isSeq(node) ? node.items : node ? [node] : []).map((given) => {
        const item = this.fieldsOf(this.resolve(given));
        // A prefix gives its variables other names than those that we read there.
        const map = !item.has('prefix') && this.wordOf(this.fieldsOf(item.get('configmapref')).get('name')).text;
        if (map) return this.nameOfConfigMap(map);
        return nameOfSource(this.wordOf(item.get('path') ?? this.resolve(given)).text ?? UNKNOWN);
      });
    });
  }

  private nameOfConfigMap(name: string): string {
    return nameOfSource(`${this.document.getIn(['metadata', 'namespace']) ?? ''}:${name}`);
  }

  private variablesOf(node: Yaml | undefined): Argument[] {
    if (isMap(node)) return [...this.fieldsOf(node, false)].map(([name, value]) => ({ name, ...this.wordOf(value) }));
    return (isSeq(node) ? node.items : []).map((given) => {
      const item = this.resolve(given);
      const fields = this.fieldsOf(item);
      const { text = '', line } = this.wordOf(fields.get('name') ?? item);
      const [, name = '', value] = text.match(/^([^=]*)(?:=(.*))?$/s) ?? [];
      return { name, text: fields.has('value') ? this.wordOf(fields.get('value')).text : value, line };
    });
  }

  private wordsOf(shell: Shell, node: Yaml | undefined): Word[] {
    if (isScalar(node) && node.value !== null) {
      const source = String(node.value).replaceAll('$$', '$');
      // Compose splits a string at line ends too, but a script for `sh -c` keeps its own.
      const isScript = /^[^'"]*\n\s*(export|python|exec|sglang|vllm)\b|^\s*export /.test(source);
      return isScript ? [{ text: source, line: this.wordOf(node).line }] : shell.split(source, this.lineIn(node));
    }
    return (isSeq(node) ? node.items : []).flatMap((given) => {
      const item = this.resolve(given);
      const { text, line } = this.wordOf(item);
      if (item && text && /\s/.test(text) && launches(text)) {
        this.script(shell, item);
        return [];
      }
      // Kubernetes fills in $(NAME) from the container's variables.
      const filled = text?.includes('$') && text.replace(/\$\((\w+)\)/g, '$${$1}');
      if (filled) return shell.split(/[\s"]/.test(filled) ? filled : `"${filled}"`, () => line);
      return /^--[\w-]+ /.test(text ?? '') ? shell.split(text ?? '', () => line) : [{ text, line }];
    });
  }

  private script(shell: Shell, node: Yaml): void {
    const source = (this.wordOf(node).text ?? '').replaceAll('$$', '$').replace(/\$\(([A-Z_]+)\)/g, '$${$1}');
    // A folded string keeps the line ends of its indented lines, which would part a command from its flags.
    shell.read(source.replace(/(?<!\\)\n(?=\s*--)/g, ' '), this.lineIn(node));
  }

  /** Folding moves a string's line ends, so a word is looked for where it was written. */
  private lineIn({ range }: Yaml): (position: number, word: string) => number {
    const [start = 0, end = 0] = range ?? [];
    const source = this.file.text.slice(start, end);
    return (position, word) => this.file.lines.linePos(start + Math.max(0, source.indexOf(word, position))).line;
  }

  private wordOf(node: Yaml | undefined): Word {
    const { line } = this.file.lines.linePos(node?.range?.[0] ?? 0);
    return { text: isScalar(node) ? String(node.value) : undefined, line };
  }

  /** By name, with those that `<<` merges in. */
  private fieldsOf(node: Yaml | undefined, inLowerCase = true): Map<string, Yaml> {
    const merged: [string, Yaml][] = [];
    const own: [string, Yaml][] = [];
    for (const pair of isMap(node) && ++this.file.visits <= MAX_VISITS ? node.items : []) {
      const [name, value] = [String(isScalar(pair.key) ? pair.key.value : ''), this.resolve(pair.value)];
      if (name !== '<<' && value) own.push([inLowerCase ? name.toLowerCase() : name, value]);
      else
        for (const base of isSeq(value) ? value.items.toReversed() : [value])
          merged.push(...this.fieldsOf(this.resolve(base), inLowerCase));
    }
    return new Map([...merged, ...own]);
  }

  /** An alias inside its own anchor leads nowhere. */
  private resolve(node: unknown): Yaml | undefined {
    if (!isAlias(node)) return (node ?? undefined) as Yaml | undefined;
    const target = this.anchored.get(node);
    return (target?.range?.[1] ?? 0) <= (node.range?.[0] ?? 0) ? target : undefined;
  }
}
