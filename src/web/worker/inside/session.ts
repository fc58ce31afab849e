// The worker's half of "Inside the pool". It keeps one pool, and takes the page's calls one at a time.
import { transfer } from 'comlink';
import { required } from '../../../base/required';
import { CpuStore, cpuBackend } from '../../../kv/host/store';
import { type Backend, GpuUnavailableError } from '../../../kv/store';
import { GpuStore } from '../../../kv/webgpu/store';
import { copyModel } from '../../../models/copy/model';
import { ProgressMeter, type RunProgress } from '../../../run/progress';
import { BUILT_INS } from '../../../scenario/built-ins';
import { planScenario } from '../../../scenario/plan';
import { backendFor } from '../backends';
import { answerJob, breather } from '../jobs';
import type { Answer, ComputeChoice } from '../recording';
import { drawHalos, drawWords, hex, legiblePages, rowsOf, wordsOf } from './annotate';
import { type Continuation, LivePool } from './live-pool';
import { cpuPainter } from './paint-on-cpu';
import { gpuPainter } from './paint-on-gpu';
import type { PageBytes, Painter, Rgb, View } from './painter';

export interface PoolFacts {
  backend: Backend['name'];
  backendDetail: string | null;
  pages: number;
  pageTokens: number;
  tenants: string[];
  /** Of the request that reads the pool. */
  tenant: string;
  promptTokens: number;
  pagesReserved: number;
  writtenPages: number[];
  exposedRequests: number;
  roomTokens: number;
}

export interface PoolReply extends Pick<Continuation, 'given' | 'isCut'> {
  tokens: { piece: string; slot: number; tenant: string | undefined; slotsScored: number }[];
}

export interface SlotFacts {
  slot: number;
  tenant: string | undefined;
  /** The words of its page before it, its own, and those after it. */
  words: [string, string, string];
  value: string;
}

interface Session {
  live: LivePool;
  painter: Painter;
  facts: PoolFacts;
  reply?: Continuation;
  /** Pages that were read back since the pool was last written. */
  read: Map<number, PageBytes>;
}

const WORDS_AROUND = 9;
const MOST_PAGES_KEPT = 512;

let session: Session | undefined;
let queue: Promise<unknown> = Promise.resolve();
const surface = new OffscreenCanvas(1, 1);

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => undefined);
  return done;
}

const opened = (): Session => required(session, 'open pool');

function drop(): void {
  session?.painter.destroy();
  session?.live.store.destroy();
  session = undefined;
}

export const closePool = (): Promise<void> => inTurn(async () => drop());

/** `gpuFailure` is why an earlier pool on the GPU had to be given up. */
export function openPool(
  job: number,
  choice: ComputeChoice,
  gpuFailure: string | null,
  onProgress: (progress: RunProgress) => void,
): Promise<Answer<PoolFacts>> {
  return answerJob(job, (signal) =>
    inTurn(async () => {
      drop();
      const file = required(BUILT_INS.get('incident'), 'incident');
      const plan = planScenario({ ...file, lanes: file.lanes.slice(0, 1) });
      const breathe = breather(signal, onProgress);
      const openOn = async (backend: Backend): Promise<PoolFacts> => {
        const meter = new ProgressMeter(plan);
        const advance = meter.lane(0);
        const live = await LivePool.after(plan, backend, (step) => {
          advance(step);
          return breathe(() => meter.read());
        });
        session = { live, painter: painterOf(live, backend), facts: factsOf(live, backend), read: new Map() };
        return session.facts;
      };
      try {
        if (gpuFailure) throw new GpuUnavailableError(gpuFailure);
        return await openOn(await backendFor(choice, copyModel));
      } catch (error) {
        if (!(error instanceof GpuUnavailableError)) throw error;
        return openOn({ ...cpuBackend, detail: error.message });
      }
    }),
  );
}

function painterOf({ store, pool }: LivePool, backend: Backend): Painter {
  if (store instanceof GpuStore) return gpuPainter(store, pool, !('isSoftware' in backend && backend.isSoftware));
  if (store instanceof CpuStore) return cpuPainter(store, pool);
  throw new TypeError('This store holds no bytes to draw');
}

function factsOf({ store, owners, tenants, request, writtenPages, room }: LivePool, backend: Backend): PoolFacts {
  const { pageTokens } = store.layout;
  const { tenant, promptTokens, pagesReserved, exposedRequests } = request;
  return {
    backend: backend.name,
    backendDetail: backend.detail ?? null,
    pages: owners.length / pageTokens,
    pageTokens,
    tenants,
    tenant,
    promptTokens,
    pagesReserved,
    writtenPages,
    exposedRequests: exposedRequests.length,
    roomTokens: room,
  };
}

const tenantAt = ({ tenants, owners }: LivePool, slot: number): string | undefined => tenants[(owners[slot] ?? 0) - 1];

export function continueReply(job: number, typed: string): Promise<Answer<PoolReply>> {
  return answerJob(job, (signal) =>
    inTurn(async () => {
      const open = opened();
      open.read.clear();
      open.reply = await open.live.continueFrom(typed, signal);
      const { given, isCut, glances, pieces } = open.reply;
      const tokens = glances.map(({ slot, length }, index) => ({
        piece: pieces[index] ?? '',
        slot,
        tenant: tenantAt(open.live, slot),
        slotsScored: length,
      }));
      return { given, isCut, tokens };
    }),
  );
}

async function bytesOf({ read, painter }: Session, pages: readonly number[]): Promise<PageBytes[]> {
  if (read.size > MOST_PAGES_KEPT) read.clear();
  const missing = pages.filter((page) => !read.has(page));
  if (missing.length > 0)
    for (const [index, bytes] of (await painter.read(missing)).entries()) read.set(missing[index] as number, bytes);
  return pages.map((page) => required(read.get(page), 'page'));
}

/** The pool as attention saw it for one token of the latest reply. `colours` are the tenants'. */
export function drawPool(view: View, token: number, colours: Rgb[]): Promise<ImageBitmap> {
  return inTurn(async () => {
    const open = opened();
    const glances = required(open.reply, 'reply').glances;
    const glance = required(glances[token] ?? glances.at(-1), 'token');
    const overlay = { ...glance, owners: open.live.owners, palette: [[0, 0, 0] as const, ...colours] };
    const pages = legiblePages(view, open.facts.pages);
    const bytes = await bytesOf(open, pages);
    Object.assign(surface, { width: view.width, height: view.height });
    const pen = required(surface.getContext('2d'), 'canvas');
    await open.painter.paint(view, overlay, pen);
    drawHalos(pen, view, overlay);
    for (const [index, page] of pages.entries()) drawWords(pen, view, page, bytes[index] as PageBytes);
    const bitmap = surface.transferToImageBitmap();
    return transfer(bitmap, [bitmap]);
  });
}

export function describeSlot(slot: number): Promise<SlotFacts> {
  return inTurn(async () => {
    const open = opened();
    const offset = slot % open.facts.pageTokens;
    const bytes = required((await bytesOf(open, [Math.floor(slot / open.facts.pageTokens)]))[0], 'page');
    const words = wordsOf(bytes);
    const between = (from: number, to: number): string => words.slice(Math.max(0, from), to).join('');
    return {
      slot,
      tenant: tenantAt(open.live, slot),
      words: [
        between(offset - WORDS_AROUND, offset),
        between(offset, offset + 1),
        between(offset + 1, offset + WORDS_AROUND),
      ],
      value: Array.from(rowsOf(bytes, offset).at(-1) ?? [], hex).join(' '),
    };
  });
}
