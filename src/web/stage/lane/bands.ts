import { type EngineConfig, promptLimit } from '../../../protocol/config';

export interface Band {
  kind: 'served' | 'leaks' | 'refused';
  /** Prompt lengths, inclusive. The last band has no end. */
  from: number;
  to: number;
}

/** What an engine does with each length of prompt, for a given length of reply. */
export function bandsOf(config: EngineConfig, maxTokens: number): Band[] {
  const refusedByBoth = Math.max(1, Math.min(promptLimit(config, 'decode'), config.contextTokens - maxTokens + 1));
  const overPrefill = Math.min(promptLimit(config, 'prefill'), refusedByBoth);
  const refusedFrom = config.rejection === 'placeholder' ? refusedByBoth : overPrefill;
  const bands: Band[] = [
    { kind: 'served', from: 1, to: overPrefill - 1 },
    { kind: 'leaks', from: overPrefill, to: refusedFrom - 1 },
    { kind: 'refused', from: refusedFrom, to: Number.POSITIVE_INFINITY },
  ];
  return bands.filter((band) => band.to >= band.from);
}
