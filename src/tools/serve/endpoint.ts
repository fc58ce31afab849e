// An OpenAI-compatible endpoint over one live lane.
import { createHash } from 'node:crypto';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { InputError } from '../../base/errors';
import { count } from '../../base/format';
import type { Fault } from '../../protocol/faults';
import type { Completion, LiveLane } from './live-lane';
import { type Api, readApiRequest } from './requests';
import { ApiError, engineError, modelCard, ResponseBodies, servedName, serverInfo } from './responses';

const MIB = 2 ** 20;
export const SERVER_LIMITS = {
  openRequests: 256,
  /** The bodies of all of a lane's open requests together. */
  openBytes: 128 * MIB,
  /** What a stream may fall behind by before its client counts as gone. */
  unsentBytes: MIB,
  connections: 1_024,
};

/** Several times what a full context of ordinary text takes. */
function bodyLimitBytes(contextTokens: number): number {
  return Math.min(64, Math.ceil((16 * contextTokens) / MIB)) * MIB;
}

export interface EndpointOptions {
  faultsOf?(tenant: string): Fault[];
  onEnd?(tenant: string, ending: Completion): void;
}

export function createEndpoint(lane: LiveLane, options: EndpointOptions = {}): Server {
  const endpoint = new Endpoint(lane, options);
  const server = createServer((request, response) => void endpoint.handle(request, response));
  server.maxConnections = SERVER_LIMITS.connections;
  return server;
}

/** A client may be set up with a real key, so all but a plain name is kept only as a hash. */
export function tenantOf(key: string): string {
  if (/^(?!sk-)[A-Za-z][a-z_.-]{0,19}\d{0,3}$/.test(key)) return key;
  return `key#${createHash('sha256').update(key).digest('hex').slice(0, 12)}`;
}

type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

class Endpoint {
  private openRequests = 0;
  private openBytes = 0;
  private served = 0;
  private readonly routes: Map<string, [method: string, Handler]>;

  constructor(
    private readonly lane: LiveLane,
    private readonly options: EndpointOptions,
  ) {
    const card = modelCard(servedName(lane.model), lane.config);
    const giving = (body: object): [string, Handler] => ['GET', (_, response) => sendJson(response, 200, body)];
    this.routes = new Map([
      ['/v1/completions', ['POST', (request, response) => this.complete('completion', request, response)]],
      ['/v1/chat/completions', ['POST', (request, response) => this.complete('chat', request, response)]],
      ['/v1/models', giving({ object: 'list', data: [card] })],
      [`/v1/models/${card.id}`, giving(card)],
      ['/health', giving({})],
      ['/server_info', giving(serverInfo(lane.config))],
    ]);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Clients escape the slash in a model's id.
    const path = request.url?.split('?')[0]?.replace(/(?<=^\/v1\/models\/.+)%2F/i, '/') ?? '';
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
      else sendJson(response, failure.status, failure.body);
    }
  }

  private async complete(api: Api, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const key = request.headers.authorization?.match(/^Bearer +(\S.*)$/i)?.[1];
    if (!key)
      throw new ApiError(
        401,
        'invalid_api_key',
        'Send "Authorization: Bearer NAME". Any name will do: it is the tenant.',
      );
    if (this.openRequests >= SERVER_LIMITS.openRequests) throw queueFull();
    const held = { bytes: 0 };
    this.openRequests++;
    try {
      await this.answer(api, tenantOf(key), await this.readJson(request, held), response);
    } finally {
      this.openRequests--;
      this.openBytes -= held.bytes;
    }
  }

  private async readJson(request: IncomingMessage, held: { bytes: number }): Promise<unknown> {
    const limit = bodyLimitBytes(this.lane.config.contextTokens);
    const chunks: Buffer[] = [];
    // The rest of a refused body is read and dropped, so that its client gets to see the refusal.
    for await (const chunk of request.iterator({ destroyOnReturn: false })) {
      held.bytes += chunk.length;
      this.openBytes += chunk.length;
      if (held.bytes > limit || this.openBytes > SERVER_LIMITS.openBytes) break;
      chunks.push(chunk);
    }
    request.resume();
    if (held.bytes > limit)
      throw new ApiError(413, 'request_too_large', `The body is over the limit of ${count(limit / MIB)} MiB.`);
    const body = Buffer.concat(chunks);
    if (body.length < held.bytes) throw queueFull();
    try {
      return JSON.parse(new TextDecoder().decode(body));
    } catch {
      throw new ApiError(400, 'invalid_json', 'The body is not valid JSON.');
    }
  }

  private async answer(api: Api, tenant: string, json: unknown, response: ServerResponse): Promise<void> {
    const { stream, streamUsage, ...call } = readApiRequest(
      api,
      json,
      this.lane.config.contextTokens,
      this.lane.model.tokenizer,
    );
    const answer = new ResponseBodies(api, ++this.served, servedName(this.lane.model));
    // The headers wait for the first token, so that a rejection still gets its own status.
    const send = (body: object): void => {
      if (!response.headersSent)
        response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-cache' });
      response.write(event(body));
      if (response.writableLength > SERVER_LIMITS.unsentBytes) response.destroy();
    };
    const faults = this.options.faultsOf?.(tenant) ?? [];
    const ticket = this.lane.submit(
      { ...call, tenant, faults },
      stream ? (text) => send(answer.chunk(text)) : undefined,
    );
    if (response.destroyed) ticket.leave();
    response.once('close', ticket.leave);
    const ending = await ticket.ending;
    response.off('close', ticket.leave);
    this.options.onEnd?.(tenant, ending);
    const { status, error, verdict } = ending.report;
    if (!response.headersSent) response.setHeader('x-kvlab-verdict', verdict);
    if (error) throw engineError(status ?? 500, error);
    if (!stream) return sendJson(response, 200, answer.whole(ending));
    send(answer.chunk('', ending));
    if (streamUsage) send(answer.usageChunk(ending));
    response.end('data: [DONE]\n\n');
  }
}

function queueFull(): ApiError {
  return new ApiError(429, 'queue_full', 'This lane has too much under way. Try again shortly.');
}

function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof InputError) {
    const param = error.problems[0]?.field || null;
    return new ApiError(400, 'invalid_value', param ? error.message : `The body ${error.message}`, param);
  }
  console.error('kvlab: internal error. Please report it.\n', error);
  return new ApiError(500, 'internal_error', 'KV Leak Lab failed on this request.');
}

function event(body: object): string {
  return `data: ${JSON.stringify(body)}\n\n`;
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  // Retrying would only hide what a failed check is there to show.
  const headers = { 'content-type': 'application/json', ...(status === 500 && { 'x-should-retry': 'false' }) };
  response.writeHead(status, headers).end(`${JSON.stringify(body)}\n`);
}
