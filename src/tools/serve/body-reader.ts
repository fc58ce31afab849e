// Reads a lane's request bodies, within limits on each and on all together.
import type { IncomingMessage } from 'node:http';
import { count } from '../../base/format';
import { ApiError, queueFull } from './errors';

const MIB = 2 ** 20;

export const SERVER_LIMITS = {
  openRequests: 256,
  /** The bodies of all of a lane's open requests together. */
  openBytes: 128 * MIB,
  /** What a stream may fall behind by before its client counts as gone. */
  unsentBytes: MIB,
};

/** Several times what a full context of ordinary text takes. */
function bodyLimitBytes(contextTokens: number): number {
  return Math.min(64, Math.ceil((16 * contextTokens) / MIB)) * MIB;
}

export class BodyReader {
  private openRequests = 0;
  private openBytes = 0;

  constructor(private readonly contextTokens: number) {}

  /** The request counts against the limits until `use` is done with it. */
  async withJson(request: IncomingMessage, use: (json: unknown) => Promise<void>): Promise<void> {
    if (this.openRequests >= SERVER_LIMITS.openRequests) throw queueFull();
    const held = { bytes: 0 };
    this.openRequests++;
    try {
      await use(await this.readJson(request, held));
    } finally {
      this.openRequests--;
      this.openBytes -= held.bytes;
    }
  }

  private async readJson(request: IncomingMessage, held: { bytes: number }): Promise<unknown> {
    const limit = bodyLimitBytes(this.contextTokens);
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
}
