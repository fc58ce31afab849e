import { type EngineConfig, poolTokens, promptLimit } from '../../../protocol/config';
import { hangsFrom, rulesOf } from '../../../protocol/rules';

export interface Band {
  kind: 'served' | 'leaks' | 'hangs' | 'refused';
  /** Prompt lengths, inclusive. The last band has no end. */
  from: number;
  to: number;
}

/** What an engine does with each length of prompt, for a given length of reply. */
export function bandsOf(config: EngineConfig, maxTokens: number): Band[] {
  const rules = rulesOf(config);
  const hangs = hangsFrom(rules, poolTokens(config, 'prefill'), poolTokens(config, 'decode'));
  const limits = { prefill: promptLimit(config, 'prefill'), decode: promptLimit(config, 'decode') };
  const overContext = config.contextTokens - maxTokens + 1;
  const kindOf = (tokens: number): Band['kind'] => {
    const [prefillRejects, decodeRejects] = [tokens >= limits.prefill, tokens >= limits.decode];
    const fixedEarly = config.rejection === 'at-admission';
    const passedOn = config.routerCancels === false ? 'hangs' : 'refused';
    if (tokens >= overContext || (decodeRejects && (fixedEarly || !rules.decodeUsesPlaceholder))) return 'refused';
    if (prefillRejects && fixedEarly) return passedOn;
    // A worker that rejects a prompt goes on with one token.
    if ((decodeRejects ? 1 : tokens) >= hangs.decode || (prefillRejects ? 1 : tokens) >= hangs.prefill) return 'hangs';
    if (prefillRejects && config.rejection === 'after-forward') return passedOn;
    return decodeRejects ? 'refused' : prefillRejects ? 'leaks' : 'served';
  };
  const edges = [1, overContext, ...Object.values(limits), ...Object.values(hangs)]
    .filter((edge) => edge >= 1)
    .sort((a, b) => a - b);
  const starts = edges.filter((edge, index) => index === 0 || kindOf(edge) !== kindOf(edges[index - 1] as number));
  return starts.map((from, index) => ({
    kind: kindOf(from),
    from,
    to: (starts[index + 1] ?? Number.POSITIVE_INFINITY) - 1,
  }));
}
