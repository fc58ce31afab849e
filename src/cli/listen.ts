import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { inputError } from '../base/errors';

export const MAX_PORT = 65_535;

/** Listens on loopback only, and returns the address. Port 0 takes any free one. */
export async function listen(server: Server, port: number): Promise<string> {
  try {
    await once(server.listen(port, '127.0.0.1'), 'listening');
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const reason = code === 'EADDRINUSE' ? 'it is in use' : message;
    throw inputError(`Cannot listen on port ${port}: ${reason}. Choose another with --port.`);
  }
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
