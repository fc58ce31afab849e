// One live lane over HTTP, with OpenAI's routes and SGLang's own.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { sum } from '../../base/collections';
import { inputError, underField } from '../../base/errors';
import { count } from '../../base/format';
import { type FramedPrompt, packTokens } from '../../models/tokenizer';
import type { Fault } from '../../protocol/faults';
import { workerOf } from '../../protocol/fleet';
import { VERDICTS, type Verdict } from '../../protocol/verdicts';
import { ROLES } from '../../protocol/workers';
import type { OnText } from '../../run/reply';
import { checkAgainst, name } from '../../scenario/fields';
import { GenerateBodies, modelCard, OpenAiBodies, type ResponseBodies, servedName, serverInfo } from './bodies';
import { BodyReader, SERVER_LIMITS } from './body-reader';
import { ApiError, asApiError, engineError } from './errors';
import type { Completion, LiveLane, Ticket } from './live-lane';
import { metricsOf } from './metrics';
import {
  type Api,
  DEFAULT_TOKENS,
  type PromptInput,
  readApiRequest,
  readPin,
  readTokenizeRequest,
  tokensOf,
  workerHeader,
} from './requests';
import { ResponsesBodies } from './responses-api';
import { callerOf } from './tenants';

/** A text is counted only until it is this far over the context. */
const COUNTED_PAST_CONTEXT = 4_096;

const PROMETHEUS = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' };

interface EndpointOptions {
  /** Of the first of these tenants that has any. */
  faultsOf?(tenants: string[]): Fault[];
  /** Those that a request's `model` may name, as in vLLM. */
  adapters?: readonly string[];
  onEnd?(tenant: string, ending: Completion): void;
}

type Route = [method: string, handle: (request: IncomingMessage, response: ServerResponse) => unknown];

export class Endpoint {
  private served = 0;
  private readonly verdicts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Record<Verdict, number>;
  private readonly model: string;
  private readonly bodyReader: BodyReader;
  private readonly routes: Map<string, Route>;

  constructor(
    private readonly lane: LiveLane,
    private readonly options: EndpointOptions,
  ) {
    this.model = servedName(lane.model);
    this.bodyReader = new BodyReader(lane.config.contextTokens);
    const card = modelCard(this.model, lane.config);
    const adapters = (options.adapters ?? []).map((id) => ({ ...modelCard(id, lane.config), parent: this.model }));
    const giving = (body: object): Route => ['GET', (_, response) => sendJson(response, 200, body)];
    const taking = (
      use: (json: unknown, request: IncomingMessage, response: ServerResponse) => Promise<void>,
    ): Route => [
      'POST',
      (request, response) => this.bodyReader.withJson(request, (json) => use(json, request, response)),
    ];
    const answering = (api: Api): Route => taking((...given) => this.answer(api, ...given));
    const tokenizing = taking((json, _, response) => this.tokenize(json, response));
    this.routes = new Map<string, Route>([
      ['/v1/completions', answering('completion')],
      ['/v1/chat/completions', answering('chat')],
      ['/v1/responses', answering('responses')],
      ['/generate', answering('generate')],
      ['/tokenize', tokenizing],
      ['/v1/tokenize', tokenizing],
      ['/v1/models', giving({ object: 'list', data: [card, ...adapters] })],
      [`/v1/models/${card.id}`, giving(card)],
      ['/health', giving({})],
      ['/server_info', giving(serverInfo(lane.config))],
      ['/get_server_info', giving(serverInfo(lane.config))],
      ['/metrics', ['GET', (_, response) => response.writeHead(200, PROMETHEUS).end(metricsOf(lane, this.model))]],
      ['/kvlab/audit', ['GET', (_, response) => sendJson(response, 200, this.audit())]],
    ]);
  }

  /** Of the requests that came over HTTP and have ended. The warm-up's are not among them. */
  audit() {
    return { requests: sum(Object.values(this.verdicts)), verdicts: { ...this.verdicts } };
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Clients escape the slash in a model's id.
    const path = request.url?.split('?')[0]?.replace(/(?<=^\/v1\/models\/[^%]+)%2F/i, '/') ?? '';
    try {
      const [method, handler] = this.routes.get(path) ?? [];
      if (!method || !handler)
        throw new ApiError(404, 'unknown_url', `There is no such route. Use ${[...this.routes.keys()].join(', ')}.`);
      if (request.method !== method) {
        response.setHeader('allow', method);
        throw new ApiError(405, 'method_not_allowed', `Use ${method} for this route.`);
      }
      await handler(request, response);
    } catch (error) {
      // A client that left has nobody to tell.
      if (response.destroyed) return;
      const failure = asApiError(error);
      if (response.headersSent) response.end(event(failure.body));
      else sendJson(response, failure.status, failure.body, failure.headers);
    }
  }

  private async tokenize(json: unknown, response: ServerResponse): Promise<void> {
    const prompt = await this.promptOf(readTokenizeRequest(json));
    if (!prompt) throw this.farOverContext();
    const { tokens } = prompt;
    sendJson(response, 200, { tokens, count: tokens.length, max_model_len: this.lane.config.contextTokens });
  }

  /** Null for one that is too long to count. */
  private promptOf(input: PromptInput): Promise<FramedPrompt | null> {
    return tokensOf(input, this.lane.model.tokenizer, this.lane.config.contextTokens + COUNTED_PAST_CONTEXT);
  }

  private farOverContext(): ApiError {
    const limitTokens = this.lane.config.contextTokens;
    const tokens = limitTokens + COUNTED_PAST_CONTEXT;
    const failure = { status: 400, error: { code: 'over-context', tokens, limitTokens }, errorFrom: null } as const;
    return engineError(failure, `The prompt is over ${count(tokens)} tokens; the context holds ${count(limitTokens)}.`);
  }

  private async answer(api: Api, json: unknown, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { config, model } = this.lane;
    const { input, maxTokens, stream, streamsUsage, user, model: asked, ...sampling } = readApiRequest(api, json);
    const prompt = await this.promptOf(input);
    if (!prompt) {
      this.record('rejected', response);
      throw this.farOverContext();
    }
    const { tokens, typed } = prompt;
    if (tokens.length === 0) throw inputError('is empty. Add a token.', input.field);
    const number = ++this.served;
    const { tenant, names } = callerOf(request.headers.authorization, user, number);
    const bodies = this.bodiesFor(api, number, tokens.length, streamsUsage);
    const call = {
      ...sampling,
      adapter: sampling.adapter ?? this.adapterNamedBy(asked),
      tenant,
      tokens: packTokens(model.tokenizer, tokens),
      typed,
      maxTokens: maxTokens ?? Math.max(1, Math.min(DEFAULT_TOKENS[api], config.contextTokens - tokens.length)),
      prefillWorker: readPin(request.headers, 'prefill', config),
      decodeWorker: readPin(request.headers, 'decode', config),
      faults: this.options.faultsOf?.(names) ?? [],
    };
    const onText: OnText = (text, tokensSoFar) => sendEvents(response, bodies.chunks(text, tokensSoFar));
    const ending = await whileConnected(request.socket, this.lane.submit(call, stream ? onText : undefined));
    const { error, verdict, pair } = ending.report;
    this.record(verdict, response);
    this.options.onEnd?.(tenant, ending);
    if (pair && !response.headersSent)
      for (const role of ROLES) response.setHeader(workerHeader(role), workerOf(config, pair[role]).index);
    const failure = error && engineError({ ...ending.report, error });
    // SGLang's scheduler rejects a stream only after its 200 has gone out. Its tokenizer checks the context before that.
    const has200 = response.headersSent || (stream && config.rules === 'sglang' && error?.code !== 'over-context');
    if (failure && !has200) throw failure;
    if (!stream) return sendJson(response, 200, bodies.whole(ending));
    sendEvents(response, failure ? bodies.errorChunks(failure) : bodies.lastChunks(ending));
    response.end(bodies.endsWithDone ? 'data: [DONE]\n\n' : '');
  }

  /** SGLang's way is `model:adapter`. Any other name means the base model, as clients send all sorts. */
  private adapterNamedBy(model: unknown): string | undefined {
    if (typeof model !== 'string') return undefined;
    if (this.options.adapters?.includes(model)) return model;
    const base = `${this.model}:`;
    return model.startsWith(base) ? underField('model', () => checkAgainst(name, model.slice(base.length))) : undefined;
  }

  private record(verdict: Verdict, response: ServerResponse): void {
    this.verdicts[verdict]++;
    if (!response.headersSent) response.setHeader('x-kvlab-verdict', verdict);
  }

  private bodiesFor(api: Api, number: number, promptTokens: number, streamsUsage: boolean): ResponseBodies {
    if (api === 'generate') return new GenerateBodies(number, promptTokens);
    if (api === 'responses') return new ResponsesBodies(number, this.model);
    return new OpenAiBodies(api, number, this.model, streamsUsage, this.lane.config.rules === 'sglang');
  }
}

/** It watches the socket, as the response to a pipelined request is not told when that closes. */
function whileConnected(socket: Socket, { ending, leave }: Ticket): Promise<Completion> {
  if (socket.destroyed) leave();
  socket.setMaxListeners(0).once('close', leave);
  return ending.finally(() => socket.off('close', leave));
}

/** Only the events of /v1/responses have a `type`, and its clients may go by the line that repeats it. */
function event(body: object): string {
  return `${'type' in body ? `event: ${body.type}\n` : ''}data: ${JSON.stringify(body)}\n\n`;
}

/** The headers wait for the first token, so that a rejection can still have its own status. */
function sendEvents(response: ServerResponse, bodies: object[]): void {
  if (!response.headersSent)
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  response.write(bodies.map(event).join(''));
  if (response.writableLength > SERVER_LIMITS.unsentBytes) response.req.socket.destroy();
}

function sendJson(response: ServerResponse, status: number, body: object, headers: Record<string, string> = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(`${JSON.stringify(body)}\n`);
}
