import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inputError } from '../base/errors';
import { isLoopbackName } from '../base/loopback';

export const MAX_PORT = 65_535;

const MAX_CONNECTIONS = 1_024;

/**
 * A server for this machine alone. A web page elsewhere can still make a browser call loopback, under its own
 * origin or under a name that it has pointed here, so both are refused. No request's failure ends the process.
 */
export function createLocalServer(listener: RequestListener): Server {
  const server = createServer(async (request, response) => {
    const foreign = foreignHeader(request);
    try {
      if (!foreign) return await listener(request, response);
      const error = {
        message: `The ${foreign} header must name localhost or 127.0.0.1.`,
        type: 'invalid_request_error',
        param: null,
        code: `foreign_${foreign.toLowerCase()}`,
      };
      return void response.writeHead(403, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
    } catch (error) {
      console.error('kvlab: internal error. Please report it.\n', error);
      return void response.destroy();
    }
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}

function foreignHeader({ headers: { host, origin } }: IncomingMessage): 'Host' | 'Origin' | undefined {
  const isLocal = (address: string): boolean => URL.canParse(address) && isLoopbackName(new URL(address).hostname);
  // SGLang's benchmark calls 0.0.0.0 unless told otherwise. That is an address, so nobody can point it anywhere.
  const named = host?.replace(/^0\.0\.0\.0(?=:|$)/, 'localhost');
  if (named !== undefined && (/[@/]/.test(named) || !isLocal(`http://${named}`))) return 'Host';
  return origin === undefined || isLocal(origin) ? undefined : 'Origin';
}

/** Listens on loopback only, and returns the address. Port 0 takes any free one. */
export async function listen(server: Server, port: number): Promise<string> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'it is in use' : message;
    throw inputError(`Cannot listen on port ${port}: ${reason}. Choose another port.`);
  }
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
