// An engine joined to a model and a store: applies a step, runs the page operations that it yields, and answers them.
// It keeps nothing between steps, so the explorer can use one for every state.

import { remembered, sum } from '../base/collections';
import type { Engine, Step } from '../engine/engine';
import { applyStep, completeOperation } from '../engine/engine';
import type { StoreLayout } from '../kv/layout';
import { ROW_BYTES } from '../kv/layout';
import { canaryRows, chain, marksUnder, tagOf, tagRows } from '../kv/marks';
import type { Backend, KvStore, MarkCheck, Stamp } from '../kv/store';
import type { Model, Prediction } from '../models/model';
import { withoutTokens } from '../models/symbolic';
import type { EngineConfig } from '../protocol/config';
import type { TraceEvent } from '../protocol/events';
import { poolsOf } from '../protocol/fleet';
import type { MarkKind, Outcome, PageOperation, Span } from '../protocol/operations';
import { spanEnd } from '../protocol/operations';
import { countPages } from '../protocol/pages';
import type { Prompt } from '../protocol/prompts';
import { PLACEHOLDER_TOKEN } from '../protocol/prompts';

export type Forward = Extract<PageOperation, { kind: 'forward' }>;

export interface Machine {
  model: Model;
  store: KvStore;
  promptOf(request: number): Prompt;
  adapterOf?(request: number): string | undefined;
  /** Hears each span's next token, may add to the step's events, and says which replies it ended. */
  onTokens(forward: Forward, predictions: Prediction[], events: TraceEvent[]): boolean[];
  /** Whether to ask the model how each page scored. */
  explains?: boolean;
}

/** The model and the empty pools for one lane. */
export function equip(config: EngineConfig, model: Model, backend: Backend): Pick<Machine, 'model' | 'store'> {
  const running = backend.name === 'symbolic' ? withoutTokens(model, config.defences.checksum) : model;
  return { model: running, store: backend.createStore(layoutOf(config, running)) };
}

export function layoutOf(config: EngineConfig, { planes, hostMemory }: Model): StoreLayout {
  return { pageTokens: config.pageTokens, pools: poolsOf(config), planes, hostMemory };
}

export async function takeStep(engine: Engine, step: Step, machine: Machine): Promise<TraceEvent[]> {
  const effects = applyStep(engine, step);
  const { config } = engine;
  let bytes = 0;
  // Completing one operation may queue more, which this loop then reaches.
  for (const operation of effects.operations) {
    completeOperation(engine, operation, await execute(operation, config, machine, effects.events), effects);
    bytes += overheadBytes(operation, config.pageTokens, machine.model.slotBytes);
  }
  if (bytes > 0) effects.events.push({ kind: 'spent', bytes });
  return effects.events;
}

function execute(
  operation: PageOperation,
  config: EngineConfig,
  machine: Machine,
  events: TraceEvent[],
): Outcome | Promise<Outcome> {
  const { store } = machine;
  const { pool } = operation;
  switch (operation.kind) {
    case 'forward':
      return forward(operation, config, machine, events);
    case 'copy':
      store.copy(operation);
      return {};
    case 'clear':
      store.clear(pool, operation.pages);
      return {};
    case 'checksum':
      return store.checksum(pool, operation.table).then((checksum) => ({ checksum }));
    case 'stamp': {
      const { marks, spans } = operation;
      store.stamp(
        pool,
        marks,
        spans.map((span) => stampFor(marks, span, machine.promptOf(span.request), config.pageTokens)),
      );
      return {};
    }
    case 'verify':
      return verify(operation, config, machine);
  }
}

async function forward(
  operation: Forward,
  { defences }: EngineConfig,
  machine: Machine,
  events: TraceEvent[],
): Promise<Outcome> {
  const { pool, spans, sample } = operation;
  const sequences = spans.map((span) => ({
    table: span.table,
    position: span.position,
    tokens: tokensOf(span, machine.promptOf(span.request)),
    cursor: span.lastToken?.cursor,
    adapter: machine.adapterOf?.(span.request),
  }));
  const output = sample ? (machine.explains ? 'explained' : 'token') : 'none';
  const predictions = await machine.model.forward(machine.store, pool, { sequences, output });
  if (!sample) return {};
  const stopped = machine.onTokens(operation, predictions, events);
  const sampled = predictions.map(({ token, cursor }, index) => {
    const span = spans[index] as Span;
    const hashed = span.lastToken && defences.canary !== 'off';
    const lastToken = hashed
      ? { token, cursor, hash: hashToEnd(span, machine.promptOf(span.request)) }
      : { token, cursor };
    return { lastToken, stopped: stopped[index] ?? false };
  });
  return { sampled };
}

async function verify(
  { pool, spans, marks: kinds }: Extract<PageOperation, { kind: 'verify' }>,
  { pageTokens }: EngineConfig,
  { store, promptOf }: Machine,
): Promise<Outcome> {
  const failures = kinds.map(async (marks) => {
    const checks = spans.map((span) => checkFor(marks, span, promptOf(span.request), pageTokens));
    const sound = await store.verify(pool, marks, checks);
    return spans.filter((_, index) => !sound[index]).map(({ request }) => ({ request, marks }));
  });
  return { failed: (await Promise.all(failures)).flat() };
}

/** The engine names only positions, and the store takes only data. */
function tokensOf({ position, count, lastToken, placeholder }: Span, prompt: Prompt): ArrayLike<number> {
  if (placeholder) return [PLACEHOLDER_TOKEN];
  if (!lastToken) return prompt.subarray(position, position + count);
  return count === 1 ? [lastToken.token] : new Array(count).fill(lastToken.token);
}

function stampFor(marks: MarkKind, span: Span, prompt: Prompt, pageTokens: number): Stamp {
  const { first, count } = marksUnder(marks, span.position, span.count, pageTokens);
  const rows =
    marks === 'canary'
      ? canaryRows(hashBefore(span, prompt), first, tokensOf(span, prompt))
      : tagRows(span.request, count);
  return { table: span.table, first, rows };
}

function checkFor(marks: MarkKind, span: Span, prompt: Prompt, pageTokens: number): MarkCheck {
  const { count } = marksUnder(marks, 0, spanEnd(span), pageTokens);
  return { table: span.table, count, expected: marks === 'canary' ? hashToEnd(span, prompt) : tagOf(span.request) };
}

function hashToEnd(span: Span, prompt: Prompt): number {
  return Array.from(tokensOf(span, prompt)).reduce(
    (hash, token, index) => chain(hash, span.position + index, token),
    hashBefore(span, prompt),
  );
}

/** Decode starts its chain from its own copy of the prompt, not from anything that prefill sent. */
function hashBefore({ position, lastToken }: Span, prompt: Prompt): number {
  return lastToken?.hash ?? (prefixHashes(prompt)[position] as number);
}

const knownHashes = new WeakMap<Prompt, Int32Array>();

/** Entry n is the hash of the first n tokens. */
function prefixHashes(prompt: Prompt): Int32Array {
  return remembered(knownHashes, prompt, () => {
    const hashes = new Int32Array(prompt.length + 1);
    prompt.forEach((token, position) => {
      hashes[position + 1] = chain(hashes[position] as number, position, token);
    });
    return hashes;
  });
}

/** The bytes that an operation reads or writes only because a defence is on. */
function overheadBytes(operation: PageOperation, pageTokens: number, slotBytes: number): number {
  const markBytes = (marks: MarkKind, position: number, count: number): number =>
    ROW_BYTES * marksUnder(marks, position, count, pageTokens).count;
  switch (operation.kind) {
    case 'forward':
      return 0;
    case 'copy':
      return sum(operation.marks.map((marks) => markBytes(marks, 0, countPages(operation.source) * pageTokens)));
    case 'clear':
      return countPages(operation.pages) * pageTokens * slotBytes;
    case 'checksum':
      return operation.table.length * pageTokens * slotBytes;
    case 'stamp':
      return sum(operation.spans.map(({ position, count }) => markBytes(operation.marks, position, count)));
    case 'verify':
      return sum(operation.marks.flatMap((marks) => operation.spans.map((span) => markBytes(marks, 0, spanEnd(span)))));
  }
}
