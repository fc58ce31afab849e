import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { Problem } from '../../../base/errors';
import { seededRandom } from '../../../base/random';
import { required } from '../../../base/required';
import { BUILT_INS } from '../../../scenario/built-ins';
import { inventMessage } from '../../../scenario/messages';
import type { ScenarioFile } from '../../../scenario/types';
import { ComputeContext } from '../../shell/compute';
import { Playback } from '../../stage/playback/playback';
import { type Job, lab, startJob } from '../../worker/client';
import type { Recording } from '../../worker/recording';
import type { ChatStream } from '../../worker/trained/run-chat';
import { RECORDED } from './recorded';

export const CHAPTER_SCENARIO = 'real-leak';
const BUILT_IN = required(BUILT_INS.get(CHAPTER_SCENARIO), CHAPTER_SCENARIO);
const OPENING_RUN = new Playback(RECORDED);

/** The strangers are all but the last. What a user types has no expected verdict. */
export function scenarioWith(messages: readonly string[]): ScenarioFile {
  return {
    ...BUILT_IN,
    description: undefined,
    requests: BUILT_IN.requests.map((request, index) => ({ ...request, prompt: messages[index] ?? request.prompt })),
    lanes: BUILT_IN.lanes.map(({ expect: _, ...lane }) => lane),
  };
}

export interface Chat {
  /** The last run that finished: at first, the recorded one. */
  run: Playback;
  isLive: boolean;
  /** Each lane's replies so far, while another run is under way. */
  streams: ChatStream[][] | null;
  messages: readonly string[];
  loaded: boolean;
  cancelled: boolean;
  problems: Problem[];
  setMessage(index: number, text: string): void;
  drawMessages(): void;
  noteLoaded(): void;
  changeModel(): void;
  start(): void;
  cancel(): void;
}

/** Outlives the view, so that a look at another one loses nothing that was typed. */
let kept = { run: OPENING_RUN, messages: BUILT_IN.requests.slice(0, -1).map(({ prompt }) => prompt), draws: 0 };

export function useChat(): Chat {
  const compute = useContext(ComputeContext);
  const [state, setState] = useState(kept);
  const [loaded, setLoaded] = useState(false);
  const [attempt, setAttempt] = useState<Partial<Pick<Chat, 'streams' | 'cancelled' | 'problems'>>>({});
  const job = useRef<Job<Recording> | null>(null);
  const change = (changes: Partial<typeof kept>): void => {
    kept = { ...kept, ...changes };
    setState(kept);
  };
  const stop = (): void => {
    job.current?.cancel();
    job.current = null;
  };
  useEffect(() => {
    void lab.isLoaded(String(BUILT_IN.model)).then(setLoaded);
    return stop;
  }, []);

  const start = async (): Promise<void> => {
    const started: Job<Recording> = startJob<Recording, ChatStream[][]>(
      (id, onStreams) => lab.runChat(id, scenarioWith(kept.messages), compute, onStreams),
      (streams) => job.current === started && setAttempt({ streams }),
    );
    job.current = started;
    setAttempt({ streams: BUILT_IN.lanes.map(() => []) });
    const answer = await started.answer;
    if (job.current !== started) return;
    job.current = null;
    if ('value' in answer) change({ run: new Playback(answer.value) });
    setAttempt('value' in answer ? {} : answer);
  };

  return {
    run: state.run,
    isLive: state.run !== OPENING_RUN,
    streams: attempt.streams ?? null,
    messages: state.messages,
    loaded,
    cancelled: attempt.cancelled ?? false,
    problems: attempt.problems ?? [],
    setMessage: (index, text) => change({ messages: kept.messages.with(index, text) }),
    drawMessages() {
      const random = seededRandom(1, kept.draws);
      change({ messages: kept.messages.map(() => inventMessage(random)), draws: kept.draws + 1 });
      void start();
    },
    noteLoaded() {
      setLoaded(true);
      void start();
    },
    changeModel: () => setLoaded(false),
    start,
    cancel() {
      stop();
      setAttempt({ cancelled: true });
    },
  };
}
