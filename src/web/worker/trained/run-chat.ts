import { required } from '../../../base/required';
import type { Backend } from '../../../kv/store';
import type { Runnable } from '../../../run/scenario';
import { recordRun } from '../record';
import type { Recording } from '../recording';

/** A reply of a trained model that is under way. */
export interface ChatStream {
  arrived: boolean;
  text: string;
  status: number | null;
}

/** Records a run that is slow enough to watch. `breathe` is awaited after each step, with every reply so far, and throws to cancel. */
export function runChat(
  plan: Runnable,
  openBackend: () => Promise<Backend>,
  breathe: (streams: () => ChatStream[][]) => void | Promise<void>,
): Promise<Recording> {
  const blank = (): ChatStream[] => plan.requests.map(() => ({ arrived: false, text: '', status: null }));
  const streams = plan.scenario.lanes.map(blank);
  return recordRun(
    plan,
    openBackend,
    () => breathe(() => streams),
    (lane) => {
      streams[lane] = blank();
      const streamOf = (request: number): ChatStream => required(streams[lane]?.[request], 'request');
      return {
        streamOf: (request) => (text) => {
          streamOf(request).text += text;
        },
        onEvent(event) {
          if (event.kind === 'arrived') streamOf(event.request).arrived = true;
          if (event.kind === 'answered') streamOf(event.request).status = event.status;
        },
      };
    },
  );
}
