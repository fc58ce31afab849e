// Illustrative times, in proportion to a large model on a fast network. No source gives the real ones.

import { sum } from '../base/collections';
import { required } from '../base/required';
import type { Engine, Step } from '../engine/engine';
import { queueBetween } from '../engine/message-queues';
import { type EngineConfig, USUAL_LEASE_MS } from '../protocol/config';
import { type Fault, type FaultTarget, isBatch, isMessage } from '../protocol/faults';
import { roleOf } from '../protocol/fleet';

export const MESSAGE_MS = 1;
const ADMISSION_MS = 2;
const FORWARD_MS = 10;
const PREFILL_TOKENS_PER_MS = 200;
const TRANSFER_MS = 5;
const TRANSFER_TOKENS_PER_MS = 1_000;
const HOST_COPY_MS = 2;
const HOST_TOKENS_PER_MS = 4_000;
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
      const message = required(queueBetween(engine.messageQueues, step.from, step.to)?.messages[0], 'message');
      const isIt = (target: FaultTarget): boolean => isMessage(target, message, roleOf(config, step.to));
      return MESSAGE_MS + delayMs(faultsOf(message.request), isIt);
    }
    case 'prefill-admit':
    case 'decode-admit':
      return ADMISSION_MS;
    case 'prefill-forward':
      return FORWARD_MS + computeMs(step.tokens, config);
    case 'land': {
      const faults = faultsOf(step.request);
      const copyMs =
        step.leg === 'handoff'
          ? transferMs(step.pages, config.pageTokens, faults)
          : HOST_COPY_MS + Math.floor((step.pages * config.pageTokens) / HOST_TOKENS_PER_MS);
      return copyMs + delayMs(faults, (target) => isBatch(target, step.leg, step.first, step.pages));
    }
    case 'decode-queued':
      return DECODE_STEP_MS;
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

export function delayMs(faults: readonly Fault[], is: (target: FaultTarget) => boolean): number {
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
