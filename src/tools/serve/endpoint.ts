// One live lane over HTTP, with OpenAI's routes and SGLang's own.

import { createHash } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { inputError } from '../../base/errors';
import { count } from '../../base/format';
import { type FramedPrompt, packTokens } from '../../models/tokenizer';
import type { Fault } from '../../protocol/faults';
import { workerOf } from '../../protocol/fleet';
import { ROLES } from '../../protocol/workers';
import type { OnText } from '../../run/reply';
import { BodyReader, SERVER_LIMITS } from './body-reader';
import { ApiError, asApiError, engineError } from './errors';
import type { Completion, LiveLane } from './live-lane';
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
import { GenerateBodies, modelCard, OpenAiBodies, type ResponseBodies, servedName, serverInfo } from './responses';

/** A text is counted only until it is this far over the context. */
const COUNTED_PAST_CONTEXT = 4_096;

const PROMETHEUS = { 'content-type': 'text/plain; version=0.0.4; charset=utf-8' };

export interface EndpointOptions {
  faultsOf?(tenant: string): Fault[];
  onEnd?(tenant: string, ending: Completion): void;
}

export function createEndpoint(lane: LiveLane, options: EndpointOptions = {}): RequestListener {
  const endpoint = new Endpoint(lane, options);
  return (request, response) => endpoint.handle(request, response);
}

/** A client may be set up with a real key, so all but a plain name is kept only as a hash. */
export function tenantOf(key: string): string {
  if (/^(?!sk-)[A-Za-z][a-z_.-]{0,19}\d{0,3}$/.test(key)) return key;
  return `key#${createHash('sha256').update(key).digest('hex').slice(0, 12)}`;
}

type Route = [method: string, handle: (request: IncomingMessage, response: ServerResponse) => unknown];

class Endpoint {
  private served = 0;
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
      ['/generate', answering('generate')],
      ['/tokenize', tokenizing],
      ['/v1/tokenize', tokenizing],
      ['/v1/models', giving({ object: 'list', data: [card] })],
      [`/v1/models/${card.id}`, giving(card)],
      ['/health', giving({})],
      ['/server_info', giving(serverInfo(lane.config))],
      ['/get_server_info', giving(serverInfo(lane.config))],
      ['/metrics', ['GET', (_, response) => response.writeHead(200, PROMETHEUS).end(metricsOf(lane, this.model))]],
    ]);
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
    const { tokens } = await this.promptOf(readTokenizeRequest(json), response);
    sendJson(response, 200, { tokens, count: tokens.length, max_model_len: this.lane.config.contextTokens });
  }

  private async promptOf(input: PromptInput, response: ServerResponse): Promise<FramedPrompt> {
    const { config, model } = this.lane;
    const limitTokens = config.contextTokens;
    const tokens = limitTokens + COUNTED_PAST_CONTEXT;
    const prompt = await tokensOf(input, model.tokenizer, tokens);
    if (prompt) return prompt;
    response.setHeader('x-kvlab-verdict', 'rejected');
    const failure = { status: 400, error: { code: 'over-context', tokens, limitTokens }, errorFrom: null } as const;
    throw engineError(failure, `The prompt is over ${count(tokens)} tokens; the context holds ${count(limitTokens)}.`);
  }

  private async answer(api: Api, json: unknown, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { config, model } = this.lane;
    const { input, maxTokens, stream, streamsUsage, ...sampling } = readApiRequest(api, json);
    const { tokens, typed } = await this.promptOf(input, response);
    if (tokens.length === 0) throw inputError('is empty. Add a token.', input.field);
    const number = ++this.served;
    const key = request.headers.authorization?.match(/^Bearer +(\S.*)$/i)?.[1];
    // Nothing says that two requests with no key are one tenant's, and to assume so would hide a leak between them.
    const tenant = key ? tenantOf(key) : `anonymous#${number}`;
    const bodies: ResponseBodies =
      api === 'generate'
        ? new GenerateBodies(number, tokens.length)
        : new OpenAiBodies(api, number, this.model, streamsUsage);
    const call = {
      ...sampling,
      tenant,
      tokens: packTokens(model.tokenizer, tokens),
      typed,
      maxTokens: maxTokens ?? Math.max(1, Math.min(DEFAULT_TOKENS[api], config.contextTokens - tokens.length)),
      prefillWorker: readPin(request.headers, 'prefill', config),
      decodeWorker: readPin(request.headers, 'decode', config),
      faults: this.options.faultsOf?.(tenant) ?? [],
    };
    const onText: OnText = (text, tokensSoFar) => sendEvent(response, bodies.chunk(text, tokensSoFar));
    const ticket = this.lane.submit(call, stream ? onText : undefined);
    if (response.destroyed) ticket.leave();
    response.once('close', ticket.leave);
    const ending = await ticket.ending;
    response.off('close', ticket.leave);
    this.options.onEnd?.(tenant, ending);
    const { error, verdict, pair } = ending.report;
    if (pair && !response.headersSent) {
      response.setHeader('x-kvlab-verdict', verdict);
      for (const role of ROLES) response.setHeader(workerHeader(role), workerOf(config, pair[role]).index);
    }
    if (error) throw engineError({ ...ending.report, error });
    if (!stream) return sendJson(response, 200, bodies.whole(ending));
    for (const chunk of bodies.lastChunks(ending)) sendEvent(response, chunk);
    response.end('data: [DONE]\n\n');
  }
}

function event(body: object): string {
  return `data: ${JSON.stringify(body)}\n\n`;
}

/** The headers wait for the first token, so that a rejection still gets its own status. */
function sendEvent(response: ServerResponse, body: object): void {
  if (!response.headersSent)
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
  response.write(event(body));
  if (response.writableLength > SERVER_LIMITS.unsentBytes) response.destroy();
}

function sendJson(response: ServerResponse, status: number, body: object, headers: Record<string, string> = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(`${JSON.stringify(body)}\n`);
}
