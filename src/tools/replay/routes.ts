// Where each request may have gone, by its worker column.
import { range } from 'd3';
import { remembered } from '../../base/collections';
import { inputError } from '../../base/errors';
import { listNames, quote } from '../../base/format';
import { ROLES, type Role } from '../../protocol/workers';
import type { ReplayFleet } from './fleet';
import type { TracedRequest } from './read/file';

/** The indexes of the workers that may have served it. One index is a pin. */
export type Route = Record<Role, number[]>;

const MOST_NAMES = 12;

/** A name may be either role's. A number that is nobody's name is the index of a prefill worker. */
export function routesOf(fleet: ReplayFleet, requests: readonly TracedRequest[]): (request: TracedRequest) => Route {
  const anywhere: Route = { prefill: range(fleet.workers.prefill.length), decode: range(fleet.workers.decode.length) };
  // Typed sizes stand for every worker.
  if (!fleet.scenario) return () => anywhere;
  const called = (role: Role, worker: string): number[] =>
    anywhere[role].filter((index) => fleet.workers[role][index]?.name === worker);
  const isName = (worker: string): boolean => ROLES.some((role) => called(role, worker).length > 0);
  const indexOf = (worker: string): number[] =>
    anywhere.prefill.filter((index) => /^\d+(\.0+)?$/.test(worker) && index === Number(worker));

  const workers = [...new Set(requests.map(({ worker }) => worker))].filter((worker) => worker !== null);
  const unknown = workers.filter((worker) => !isName(worker) && indexOf(worker).length === 0);
  if (unknown.length > 0) throw unknownWorkers(unknown, fleet);
  // Among indexes, a worker that is called 1 could be either.
  const hasIndexes = workers.some((worker) => !isName(worker));
  const routeTo = (worker: string): Route => {
    const prefill = [...new Set([...called('prefill', worker), ...(hasIndexes ? indexOf(worker) : [])])];
    const decode = called('decode', worker);
    return {
      prefill: prefill.length > 0 ? prefill : anywhere.prefill,
      decode: prefill.length === 0 ? decode : anywhere.decode,
    };
  };
  const known = new Map<string, Route>();
  return ({ worker }) => (worker === null ? anywhere : remembered(known, worker, () => routeTo(worker)));
}

function unknownWorkers(unknown: string[], { workers }: ReplayFleet): Error {
  const list = (names: string[]): string => listNames(names.map(quote), MOST_NAMES);
  const names = ROLES.flatMap((role) => workers[role].flatMap(({ name }) => name ?? []));
  return inputError(
    [
      `The trace names workers that the fleet does not have: ${list(unknown)}.`,
      names.length > 0 ? `The fleet has ${list([...new Set(names)])}.` : 'The fleet’s workers have no names.',
      `Use those names, or a prefill worker’s index from 0 to ${workers.prefill.length - 1}.`,
      'To leave the column unread, give --column worker= with no path.',
    ].join(' '),
  );
}
