// Prometheus text, from an engine's /metrics or from a server that has scraped several.
import parsePrometheus from 'parse-prometheus-text-format';
import { remembered } from '../../../base/collections';
import { bareObservation, type Engine, type Facts, joinFacts, type Observation, parseTokens } from '../facts';
import { readArgument } from './arguments';

export const SAMPLE =
  /^(sglang|vllm)[:_](max_total_num_tokens|context_len|page_size|num_running_reqs|decode_deferred_kv_release_total|cache_config_info|nixl_\w+)[{ ]/;

export class Metrics {
  readonly nodes = new Map<string, Observation>();

  /** The format ends every line, so a last one with no end may have lost digits. */
  read(text: string, line: number, isEnded: boolean): void {
    const [, engine, name = ''] = text.match(SAMPLE) ?? [];
    const { value = '', labels = {} } = sampleIn(text) ?? {};
    const isHold = name.includes('deferred');
    const role = labels.engine_type ?? (isHold ? 'decode' : undefined);
    const key = JSON.stringify([engine, labels.instance, labels.pod, role]);
    const node = remembered(this.nodes, key, () => bareObservation(engine as Engine, 'metrics', line));
    const amount = isEnded || /\d\d\.0$/.test(value) ? Number(value) : Number.NaN;
    const facts: Facts = {
      ...readArgument('disaggregation_mode', role?.replace('unified', 'null'), line, 'engine_type'),
      ...readArgument(name, String(amount), line, `${engine}:${name}`),
      ...readArgument('enable_prefix_caching', labels.enable_prefix_caching, line),
    };
    const poolTokens = parseTokens(String(Number(labels.num_gpu_blocks) * Number(labels.block_size)));
    if (poolTokens) facts.poolTokens = { value: poolTokens, line, source: 'num_gpu_blocks times block_size' };
    if (name.startsWith('nixl') && amount > 0 && /_(count|total)$/.test(name))
      facts.connector = { value: true, line, source: 'its NIXL transfers' };
    if (isHold && amount >= 0) {
      const outcome = labels.outcome === 'drained' ? 'holdsDrained' : 'holdsNotDrained';
      facts[outcome] = { value: amount + (node.facts[outcome]?.value ?? 0), line, source: `sglang:${name}` };
      if (amount > 0) facts.deferredRelease = { value: true, line, source: 'its count of holds' };
    }
    node.facts = joinFacts(node.facts, facts);
  }
}

function sampleIn(text: string) {
  try {
    return parsePrometheus(`${text}\n`)[0]?.metrics[0];
  } catch {
    // Its error quotes the line. The node stays, with its sizes unknown.
    return undefined;
  }
}
