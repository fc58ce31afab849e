// What the matrix comes to. The page has these without the engine, which only its worker carries.
import type { Cost } from '../../audit/cost';
import { required } from '../../base/required';
import type { Verdict } from '../../protocol/verdicts';

export interface Cell {
  scenario: string;
  defence: string;
  /** Of the request that the failure would harm. */
  verdict: Verdict;
  /** A check failed, and the request was served all the same. */
  logged: boolean;
}

export interface MatrixRow {
  defence: string;
  cells: Cell[];
  /** With these defences, and of the same traffic without them. */
  cost: Cost;
  undefended: Cost;
}

export function cellOf({ cells }: MatrixRow, scenario: string): Cell {
  return required(
    cells.find((cell) => cell.scenario === scenario),
    'cell',
  );
}
