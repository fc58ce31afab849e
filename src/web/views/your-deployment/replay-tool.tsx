import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { describeProblem, type Problem } from '../../../base/errors';
import { count } from '../../../base/format';
import { parseWhole } from '../../../base/numbers';
import { TIME_UNITS, type TimeUnit, USUAL_PAGE_TOKENS } from '../../../scenario/limits';
import { type Settings, settingsOf } from '../../../tools/check/facts';
import type { Node } from '../../../tools/check/node';
import type { Replay } from '../../../tools/replay/replay';
import { Refusal } from '../../shell/file-button';
import { useRemembered } from '../../shell/hooks/use-remembered';
import { type Job, lab, startJob } from '../../worker/client';
import { DropZone } from './drop-zone';
import { EXAMPLE_SIZES, exampleTrace } from './examples';
import { ReplayResult } from './replay-result';

const SIZES = {
  contextTokens: 'Context',
  prefillPoolTokens: 'Prefill pool',
  decodePoolTokens: 'Decode pool',
  pageTokens: 'Page',
};
type Size = keyof typeof SIZES;
const SIZE_NAMES = Object.keys(SIZES) as Size[];

interface Setup {
  file?: File;
  typed: Partial<Record<Size, string>>;
  timeUnit?: TimeUnit;
}

/** Sizes that the logs gave are filled in until the user types over them. */
function sizesFrom(nodes: readonly Node[]): Record<Size, string> {
  const of = (role: Settings['role']) => nodes.map(settingsOf).find((values) => values.role === role) ?? {};
  const text = (tokens: number | undefined): string => (tokens ? count(tokens) : '');
  return {
    contextTokens: text(of('prefill').contextTokens),
    prefillPoolTokens: text(of('prefill').poolTokens),
    decodePoolTokens: text(of('decode').poolTokens),
    pageTokens: text(of('prefill').pageTokens ?? USUAL_PAGE_TOKENS),
  };
}

export function ReplayTool({ nodes }: { nodes: readonly Node[] }): JSX.Element {
  const [setup, changeSetup] = useRemembered<Setup>('replay setup', { typed: {} });
  const [done, setDone] = useRemembered<{ name: string; replay: Replay } | null>('replay', null);
  const [problems, setProblems] = useState<Problem[]>([]);
  const [progress, setProgress] = useState<number | null>(null);
  const job = useRef<Job<Replay> | null>(null);
  const cancel = (): void => {
    job.current?.cancel();
    job.current = null;
    setProgress(null);
  };
  useEffect(() => cancel, []);

  const textOf = (size: Size, { typed }: Setup): string => typed[size] ?? sizesFrom(nodes)[size];
  const run = async (next: Setup): Promise<void> => {
    const { file, timeUnit } = next;
    cancel();
    changeSetup(() => next);
    if (!file) return setProblems([{ field: '', message: 'Give it a trace first.' }]);
    const sizes = Object.fromEntries(
      SIZE_NAMES.map((size) => [size, parseWhole(textOf(size, next)) ?? (textOf(size, next) || undefined)]),
    );
    const started: Job<Replay> = startJob(
      (id, onProgress) => lab.replay(id, file, sizes, { timeUnit }, onProgress),
      ({ fraction }) => job.current === started && setProgress(fraction),
    );
    job.current = started;
    setProgress(0);
    const answer = await started.answer;
    if (job.current !== started) return;
    setProgress(null);
    setProblems('problems' in answer ? answer.problems : []);
    setDone(() => ('value' in answer ? { name: file.name, replay: answer.value } : null));
  };

  return (
    <>
      <p>
        Run your traffic through the engine, with the bug and with its fix. It reads Mooncake, Azure and Vidur traces,
        or a CSV with the columns <code>time</code>, <code>prompt_tokens</code>, <code>output_tokens</code> and{' '}
        <code>tenant</code>. Nothing leaves this browser.
      </p>
      <DropZone label="Paste a trace here, or drop a file anywhere" onFiles={([file]) => run({ ...setup, file })}>
        <button type="button" onClick={() => run({ file: exampleTrace(), typed: EXAMPLE_SIZES })}>
          Try an invented example
        </button>
      </DropZone>
      <form
        class="row setup"
        onSubmit={(event) => {
          event.preventDefault();
          void run(setup);
        }}
      >
        {SIZE_NAMES.map((size) => (
          <label key={size} class="field">
            <span>{SIZES[size]}, in tokens</span>
            <input
              inputMode="numeric"
              autocomplete="off"
              aria-invalid={problems.some(({ field }) => field === size)}
              value={textOf(size, setup)}
              onInput={({ currentTarget: { value } }) =>
                changeSetup((before) => ({ ...before, typed: { ...before.typed, [size]: value } }))
              }
            />
          </label>
        ))}
        <label class="field">
          <span>Time unit</span>
          <select
            value={setup.timeUnit ?? ''}
            onChange={({ currentTarget: { value } }) =>
              changeSetup((before) => ({ ...before, timeUnit: TIME_UNITS.find((unit) => unit === value) }))
            }
          >
            <option value="">from the file</option>
            {TIME_UNITS.map((unit) => (
              <option key={unit}>{unit}</option>
            ))}
          </select>
        </label>
        <button type="submit" class="primary">
          Replay
        </button>
        {progress === null ? (
          <bdi class="quiet">{setup.file?.name}</bdi>
        ) : (
          <>
            <progress aria-label="Replaying" value={progress} />
            <button type="button" onClick={cancel}>
              Cancel
            </button>
          </>
        )}
      </form>
      <Refusal
        lines={problems.map(({ field, message }) => describeProblem({ field: SIZES[field as Size] ?? field, message }))}
      />
      {done && progress === null && <ReplayResult name={done.name} replay={done.replay} />}
    </>
  );
}
