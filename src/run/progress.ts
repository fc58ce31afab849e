import { sum } from '../base/collections';
import { count, plural } from '../base/format';
import type { TraceStep } from '../protocol/events';
import type { Plan } from '../scenario/types';

export interface RunProgress {
  /** From 0 to 1. */
  fraction: number;
  label: string;
}

/** How far a plan's lanes have come, whether they run in turn or together. */
export class ProgressMeter {
  private readonly answered: number[] = [];

  constructor(private readonly plan: Plan) {}

  /** Call it as a lane starts, or starts again, and give what it returns each of that lane's steps. */
  lane(index: number): (step: TraceStep) => void {
    let answered = 0;
    this.answered[index] = answered;
    return ({ events }) => {
      for (const { kind } of events) if (kind === 'answered') this.answered[index] = ++answered;
    };
  }

  read(): RunProgress {
    const { requests, scenario } = this.plan;
    const [answered, total] = [sum(this.answered), requests.length * scenario.lanes.length];
    return {
      fraction: answered / total,
      label: `${count(answered)} of ${count(total)} answered, in ${plural(scenario.lanes.length, 'lane')}`,
    };
  }
}
