import './replay-tool.css';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { describeProblem, type Problem } from '../../../base/errors';
import { count, listNames, plural } from '../../../base/format';
import { printable } from '../../../base/printable';
import type { ScenarioFile } from '../../../scenario/types';
import { fleetOf, type ReplayFleet, type Sizes } from '../../../tools/replay/fleet';
import type { Topic } from '../../../tools/replay/read/choices';
import { Refusal } from '../../shell/file-button';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { type Job, lab, startJob } from '../../worker/client';
import type { Answer } from '../../worker/recording';
import type { Replayed, ReplayOrder } from '../../worker/replay';
import { DropZone } from './drop-zone';
import { TOPIC_LABELS } from './replay-choices';
import { ReplayResult } from './replay-result';
import {
  deploymentIn,
  NO_SETUP,
  type Setup,
  SIZE_LABELS,
  SIZES,
  sizesShown,
  withExample,
  withFiles,
  withSizes,
} from './replay-setup';
import { ReplayTrace } from './replay-trace';

/** `fleet` is what `kvlab check --save` would write, if any nodes are known. */
export function ReplayTool({ fleet: scenario }: { fleet: ScenarioFile | null }): JSX.Element {
  const fleet = scenario && fleetOf(scenario);
  const [setup, changeSetup] = useRemembered<Setup>('replay setup', NO_SETUP);
  const orderOf = (given: Setup): ReplayOrder => ({
    files: given.files,
    choices: given.choices,
    on: deploymentIn(given, fleet),
  });
  const { answer, progress, start, cancel } = useReplay(orderOf(setup));
  const run = (next: Setup): void => {
    changeSetup(() => next);
    start(orderOf(next));
  };
  const problems = answer && 'problems' in answer ? answer.problems : [];
  const asked = problems.map(({ field }) => field).filter((field) => Object.hasOwn(TOPIC_LABELS, field));
  const sizes = sizesShown(setup, fleet);

  return (
    <>
      <p>
        Run your traffic through the engine, with the bug and with its fix. It reads CSV or JSON with a row for each
        request: LiteLLM’s, Cloudflare AI Gateway’s and SGLang’s exports, OpenTelemetry spans, or your own. Nothing
        leaves this browser.
      </p>
      <DropZone
        label="Paste a trace here, or drop its files anywhere"
        onFiles={(files) => run(withFiles(setup, files))}
      >
        <button type="button" onClick={() => run(withExample(setup))}>
          Try an invented example
        </button>
      </DropZone>
      {setup.files.length > 0 && <ReplayTrace key={setup.files[0]} setup={setup} asked={asked} onChange={run} />}
      <form
        class="row setup replay-sizes"
        onSubmit={(event) => {
          event.preventDefault();
          run(setup);
        }}
      >
        {SIZES.map((size) => (
          <label key={size} class="field">
            <span>{SIZE_LABELS[size]}, in tokens</span>
            <input
              inputMode="numeric"
              autocomplete="off"
              aria-invalid={problems.some(({ field }) => field === size)}
              value={sizes[size]}
              onInput={({ currentTarget: { value } }) => {
                cancel();
                changeSetup((before) => withSizes(before, { ...sizesShown(before, fleet), [size]: value }));
              }}
            />
          </label>
        ))}
        <button type="submit" class="primary" disabled={setup.files.length === 0}>
          Replay
        </button>
        {progress !== null && (
          <>
            <progress aria-label="Replaying" value={progress} />
            <button type="button" onClick={cancel}>
              Cancel
            </button>
          </>
        )}
        <WhoseSizes setup={setup} fleet={fleet} onUseFleet={() => run({ ...setup, typed: undefined })} />
      </form>
      <Refusal lines={linesOf(problems, asked as Topic[]).map(printable)} />
      {answer && 'value' in answer && <ReplayResult {...answer.value} />}
    </>
  );
}

function WhoseSizes(props: { setup: Setup; fleet: ReplayFleet | null; onUseFleet(): void }): JSX.Element | null {
  const { setup, fleet, onUseFleet } = props;
  if (setup.example) return <p class="quiet">These sizes are the example’s, and go when it does.</p>;
  if (!fleet) return null;
  const { prefill, decode } = fleet.workers;
  const workers = `${count(prefill.length)} prefill and ${plural(decode.length, 'decode worker')}`;
  return setup.typed ? (
    <p class="quiet">
      One worker a side, of these sizes, with the bug.{' '}
      <button type="button" class="plain" onClick={onUseFleet}>
        <u>Use your whole fleet</u>
      </button>
    </p>
  ) : (
    <p class="quiet">Your whole fleet is replayed: {workers}. These are the sizes most at risk. Type to try others.</p>
  );
}

function linesOf(problems: Problem[], asked: Topic[]): string[] {
  if (asked.length === 0)
    return problems.map(({ field, message }) =>
      describeProblem({
        field: SIZES.includes(field as keyof Sizes) ? SIZE_LABELS[field as keyof Sizes] : field,
        message,
      }),
    );
  const controls = asked.map(
    (topic) => `“${TOPIC_LABELS[topic]}”${topic === 'time' ? ' (or “Requests a second”)' : ''}`,
  );
  return [problems[0]?.message ?? '', `Set ${listNames(controls)} above.`];
}

interface Replaying {
  /** Only if it answers the order as it now stands. */
  answer?: Answer<Replayed>;
  progress: number | null;
  start(order: ReplayOrder): void;
  cancel(): void;
}

function isSame(a: ReplayOrder, b: ReplayOrder): boolean {
  return a.files === b.files && JSON.stringify([a.choices, a.on]) === JSON.stringify([b.choices, b.on]);
}

/** An answer is kept with its order, so that it can never stand beside another file or other sizes. */
function useReplay(current: ReplayOrder): Replaying {
  const [last, setLast] = useRemembered<{ order: ReplayOrder; answer: Answer<Replayed> } | null>('replay', null);
  const [progress, setProgress] = useState<number | null>(null);
  const job = useRef<Job<Replayed> | null>(null);
  const cancel = (): void => {
    job.current?.cancel();
    job.current = null;
    setProgress(null);
  };
  useEffect(() => cancel, []);
  const start = async (order: ReplayOrder): Promise<void> => {
    cancel();
    setLast(() => null);
    if (order.files.length === 0) return;
    const started: Job<Replayed> = startJob(
      (id, onProgress) => lab.replay(id, order, onProgress),
      ({ fraction }) => job.current === started && setProgress(fraction),
    );
    job.current = started;
    setProgress(0);
    const answer = await started.answer;
    if (job.current !== started) return;
    setProgress(null);
    setLast(() => ({ order, answer }));
  };
  return { answer: last && isSame(last.order, current) ? last.answer : undefined, progress, start, cancel };
}
