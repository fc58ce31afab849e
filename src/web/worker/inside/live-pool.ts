// Decode's pool as a run left it, kept so that attention can be asked again over the leaking request's pages.
import { type Ledger, poolOf, tableOf } from '../../../audit/ledger';
import type { RequestResult } from '../../../audit/results';
import { sum } from '../../../base/collections';
import { required } from '../../../base/required';
import { textPieces } from '../../../base/text-pieces';
import { pagesIn } from '../../../kv/layout';
import type { Backend, KvStore } from '../../../kv/store';
import { CODE_LENGTH, KEY_ROWS, ROW_WEIGHTS } from '../../../models/copy/circuit';
import { copyModel } from '../../../models/copy/model';
import { tokenBytes, tokenize } from '../../../models/copy/tokenizer';
import type { PageTable } from '../../../protocol/page-table';
import { fromRanges } from '../../../protocol/pages';
import type { PoolId } from '../../../protocol/workers';
import type { LaneObserver } from '../../../run/lane';
import { runScenarioLane } from '../../../run/scenario';
import type { Plan } from '../../../scenario/types';
import { LEVEL_BITS, type Overlay } from './painter';

/** One token of a reply, and where attention looked to choose it. */
interface Glance extends Pick<Overlay, 'pages' | 'query' | 'length'> {
  token: number;
  /** The slot that won. */
  slot: number;
}

export interface Continuation {
  /** The reply's first token, which prefill gave, and what the reader typed after it. */
  given: string;
  glances: Glance[];
  pieces: string[];
  /** It ran into the end of the request's pages. */
  isCut: boolean;
}

export class LivePool {
  /** By slot: 0 for none, or one more than the tenant's index. */
  owners: Overlay['owners'];
  readonly tenants: string[];
  /** The pages that the request's own transfer filled. */
  readonly writtenPages: number[];

  private constructor(
    readonly store: KvStore,
    readonly pool: PoolId,
    readonly request: RequestResult,
    readonly table: PageTable,
    ledger: Ledger,
    { requests }: Plan,
  ) {
    this.tenants = [...new Set(requests.map(({ tenant }) => tenant))];
    this.owners = new Uint8Array(pagesIn(store.layout, pool) * ledger.pageTokens);
    for (const { start, end, value } of poolOf(ledger, required(request.pair, 'workers').decode).slots.runs())
      this.owners.fill(this.ownerNamed(required(requests[value.writer], 'writer').tenant), start, end);
    this.writtenPages = fromRanges(table.slice(0, request.pagesTransferred));
  }

  /** Runs the plan's first lane, whose last request is the one to look into. */
  static async after(plan: Plan, backend: Backend, onStep?: LaneObserver['onStep']): Promise<LivePool> {
    const last = plan.requests.length - 1;
    const kept: { store?: KvStore; ledger?: Ledger; table?: PageTable } = {};
    const observer: LaneObserver = {
      onStep,
      keepStore(store) {
        kept.store = store;
      },
      onEvent(event, ledger) {
        if (event.kind === 'decoded' && event.requests.includes(last))
          Object.assign(kept, { ledger, table: tableOf(ledger, event.worker, last) });
      },
    };
    const { requests } = await runScenarioLane(plan, required(plan.scenario.lanes[0], 'lane'), backend, observer);
    const [request, ledger] = [required(requests[last], 'request'), required(kept.ledger, 'ledger')];
    const pool = required(ledger.poolIds.get(required(request.pair, 'workers').decode), 'pool');
    return new LivePool(required(kept.store, 'store'), pool, request, required(kept.table, 'table'), ledger, plan);
  }

  /** How many tokens of a reply the request's pages have room for. */
  get room(): number {
    return this.table.length * this.store.layout.pageTokens - this.request.outputPosition;
  }

  /** Writes `typed` as the reply so far, and lets the model go on to the end of the line. */
  async continueFrom(typed: string, signal?: AbortSignal): Promise<Continuation> {
    const { store, pool, table, request, room } = this;
    const { pageTokens } = store.layout;
    const first = required(request.tokens[0], 'first token');
    const given = [first.token, ...tokenize(typed)].slice(0, room);
    const glances: Glance[] = [];
    let [tokens, position, cursor] = [given, request.outputPosition, first.position];
    let isEnded = false;
    while (!isEnded && given.length + glances.length <= room) {
      signal?.throwIfAborted();
      const sequences = [{ table, position, tokens, cursor }];
      const next = required((await copyModel.forward(store, pool, { sequences, output: 'explained' }))[0], 'token');
      position += tokens.length;
      [tokens, cursor] = [[next.token], next.cursor];
      this.noteWritten(position);
      isEnded = textPieces([tokenBytes(next.token)])
        .join('')
        .includes('\n');
      // The line's end is not part of the reply, unless it is all that attention found.
      if (isEnded && glances.length > 0) break;
      glances.push({
        token: next.token,
        slot: table.slotAt(next.position, pageTokens),
        pages: this.pagesScored(required(next.pageScores, 'scores')),
        query: Array.from({ length: KEY_ROWS }, (_, back) => table.slotAt(position - 1 - back, pageTokens)),
        length: position,
      });
    }
    const pieces = textPieces([...given, ...glances.map(({ token }) => token)].map(tokenBytes));
    return {
      given: pieces.slice(0, given.length).join(''),
      glances,
      pieces: pieces.slice(given.length),
      isCut: !isEnded,
    };
  }

  private ownerNamed(tenant: string): number {
    return 1 + this.tenants.indexOf(tenant);
  }

  private noteWritten(end: number): void {
    const { table, request, store } = this;
    const [owner, last] = [this.ownerNamed(request.tenant), table.slotAt(end - 1, store.layout.pageTokens)];
    if (this.owners[last] === owner) return;
    this.owners = this.owners.slice();
    for (let position = request.outputPosition; position < end; position++)
      this.owners[table.slotAt(position, store.layout.pageTokens)] = owner;
  }

  private pagesScored(scores: Int32Array): Overlay['pages'] {
    const pages = new Uint32Array(pagesIn(this.store.layout, this.pool));
    for (const [index, page] of fromRanges(this.table.slice()).entries())
      pages[page] = ((index + 1) << LEVEL_BITS) | LEAST_SCORES.filter((least) => (scores[index] ?? 0) >= least).length;
    return pages;
  }
}

/** The least that a slot scores whose key repeats the newest token, the newest two, and so on. */
const LEAST_SCORES = ROW_WEIGHTS.map(
  (_, last) => CODE_LENGTH * sum(ROW_WEIGHTS.map((weight, row) => (row <= last ? weight : -weight))),
);
