// Illustrative times, in proportion to a large model on a fast network. No source gives the real ones.

import { sum } from '../base/collections';
import type { Engine } from '../engine/engine';
import { linkBetween } from '../engine/links';
import type { Step } from '../engine/steps';
import { type EngineConfig, USUAL_LEASE_MS } from '../protocol/config';
import { type Cargo, type Fault, isBatch, isMessage } from '../protocol/faults';

export const MESSAGE_MS = 1;
const ADMISSION_MS = 2;
const FORWARD_MS = 10;
const PREFILL_TOKENS_PER_MS = 200;
const TRANSFER_MS = 5;
const TRANSFER_TOKENS_PER_MS = 1_000;
const DECODE_STEP_MS = 20;
/** Ten times the network's rate. */
export const POOL_BYTES_PER_MS = 800_000;

export function durationMs(step: Step, engine: Engine, faultsOf: (request: number) => readonly Fault[]): number {
  const { config } = engine;
  switch (step.kind) {
    case 'arrive':
    case 'prefill-schedule':
      return 0;
    case 'deliver': {
      const message = linkBetween(engine.links, step.from, step.to)?.queue[0];
      return (
        MESSAGE_MS +
        (message ? delayMs(faultsOf(message.request), (cargo) => isMessage(cargo, { to: step.to, message })) : 0)
      );
    }
    case 'prefill-admit':
    case 'decode-admit':
      return ADMISSION_MS;
    case 'prefill-forward':
      return FORWARD_MS + computeMs(step.tokens, config);
    case 'land': {
      const [faults, firstPage] = [faultsOf(step.request), engine.wire.get(step.request)?.landedPages ?? 0];
      return (
        transferMs(step.pages, config.pageTokens, faults) +
        delayMs(faults, (cargo) => isBatch(cargo, firstPage, step.pages))
      );
    }
    case 'decode-step':
      return DECODE_STEP_MS * step.tokens;
    case 'expire':
      return config.defences.holdMs ?? 0;
    case 'expire-lease':
      return config.leaseMs ?? USUAL_LEASE_MS;
    default: {
      const fault = faultsOf(step.request).find(({ kind }) => kind === step.kind);
      return fault && 'afterMs' in fault ? fault.afterMs : 0;
    }
  }
}

export function delayMs(faults: readonly Fault[], is: (cargo: Cargo) => boolean): number {
  return sum(faults.map((fault) => (fault.kind === 'delay' && is(fault) ? fault.byMs : 0)));
}

/** With a cache the fractions count, or a hit on a short prompt would save nothing. */
function computeMs(tokens: number, { prefixCache }: EngineConfig): number {
  const ms = tokens / PREFILL_TOKENS_PER_MS;
  return prefixCache ? ms : Math.floor(ms);
}

export function transferMs(pages: number, pageTokens: number, faults: readonly Fault[]): number {
  const slowMs = pages * (faults.find((fault) => fault.kind === 'slow-transfer')?.msPerPage ?? 0);
  return TRANSFER_MS + Math.floor((pages * pageTokens) / TRANSFER_TOKENS_PER_MS) + slowMs;
}
