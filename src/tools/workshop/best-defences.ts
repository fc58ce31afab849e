// "Stop the most failures at the least cost", judged by running the matrix.
import type { Cost } from '../../audit/cost';
import { count, listNames } from '../../base/format';
import { cpuBackend } from '../../kv/host/store';
import { isHarm } from '../../protocol/verdicts';
import type { Defence } from '../matrix/defences';
import { PAIR_FAILURES } from '../matrix/failures';
import { matrixRow } from '../matrix/matrix';
import type { MatrixRow } from '../matrix/rows';

const rows = new Map<string, Promise<MatrixRow>>();

function rowFor(defences: readonly Defence[]): Promise<MatrixRow> {
  const key = defences.map((defence) => defence.key).join();
  const row = rows.get(key) ?? matrixRow(defences, cpuBackend, PAIR_FAILURES);
  rows.set(key, row);
  return row;
}

const stopped = ({ cells }: MatrixRow): string[] =>
  cells.filter(({ verdict }) => !isHarm(verdict)).map(({ scenario }) => scenario);

/** Bytes touched count first, then pages held. */
const compareCosts = (a: Pick<Cost, 'bytesTouched' | 'heldPageMs'>, b: typeof a): number =>
  a.bytesTouched - b.bytesTouched || a.heldPageMs - b.heldPageMs;

/** Running every subset would take many seconds, so they are ranked from the single runs. The winner is then run. */
export async function bestDefences(among: readonly Defence[]): Promise<Defence[]> {
  let subsets = [{ defences: [] as Defence[], stops: new Set<string>(), bytesTouched: 0, heldPageMs: 0 }];
  for (const defence of among) {
    const row = await rowFor([defence]);
    const open = subsets.filter(
      ({ defences }) => !defence.group || defences.every(({ group }) => group !== defence.group),
    );
    subsets = subsets.concat(
      open.map((subset) => ({
        defences: [...subset.defences, defence],
        stops: new Set([...subset.stops, ...stopped(row)]),
        bytesTouched: subset.bytesTouched + row.cost.bytesTouched,
        heldPageMs: subset.heldPageMs + row.cost.heldPageMs - row.undefended.heldPageMs,
      })),
    );
  }
  subsets.sort((a, b) => b.stops.size - a.stops.size || compareCosts(a, b) || a.defences.length - b.defences.length);
  return subsets[0]?.defences ?? [];
}

/** Why a choice falls short of the best, or null if it is as good. */
export async function shortfallOf(chosen: readonly Defence[], among: readonly Defence[]): Promise<string | null> {
  const [own, best] = [await rowFor(chosen), await rowFor(await bestDefences(among))];
  const through = own.cells.map(({ scenario }) => scenario).filter((scenario) => !stopped(own).includes(scenario));
  const lead = stopped(own).length - stopped(best).length;
  if (lead < 0)
    return `That stops ${stopped(own).length}, and ${stopped(best).length} can be stopped. Still getting through: ${listNames(through, through.length)}.`;
  if (lead > 0 || compareCosts(own.cost, best.cost) <= 0) return null;
  const excess =
    own.cost.bytesTouched > best.cost.bytesTouched
      ? `touches ${count(own.cost.bytesTouched - best.cost.bytesTouched)} more bytes`
      : `holds pages for ${count(own.cost.heldPageMs - best.cost.heldPageMs)} page·ms more`;
  return `That stops all that can be stopped, but it ${excess} than it needs to.`;
}
