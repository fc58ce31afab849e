import './model-loader.css';
import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { describeProblem } from '../../base/errors';
import { megabytes } from '../../base/format';
import { USUAL_MODEL } from '../../protocol/models';
import type { RunProgress } from '../../run/progress';
import type { ScenarioFile } from '../../scenario/types';
import { Refusal } from '../shell/file-button';
import { type Job, lab, startJob } from '../worker/client';
import { forgetRuns } from './use-run';

/** For Share. */
export const MODEL_CAVEAT =
  'The link carries the scenario, and not this run. Whoever opens it is asked to run the model on their own machine.';

/** The only way that the page comes to fetch or read a trained model: a user's click. */
export function ModelLoader({ scenario, onLoaded }: { scenario: ScenarioFile; onLoaded(): void }): JSX.Element {
  const [progress, setProgress] = useState<RunProgress | null>(null);
  const [refusal, setRefusal] = useState<string[]>([]);
  const job = useRef<Job<void> | null>(null);
  const picker = useRef<HTMLInputElement>(null);
  const cancel = (): void => {
    job.current?.cancel();
    job.current = null;
    setProgress(null);
  };
  useEffect(() => cancel, []);

  const load = async (files: File[] | null): Promise<void> => {
    const picked = files?.map((file) => ({ path: file.webkitRelativePath, file })) ?? null;
    const started: Job<void> = startJob(
      (id, onProgress) => lab.loadModel(id, scenario, picked, onProgress),
      (latest) => job.current === started && setProgress(latest),
    );
    job.current = started;
    setRefusal([]);
    setProgress({ fraction: Number.NaN, label: 'Starting' });
    const answer = await started.answer;
    if (job.current !== started) return;
    cancel();
    if ('problems' in answer) return setRefusal(answer.problems.map(describeProblem));
    forgetRuns();
    onLoaded();
  };

  const size = scenario.model === USUAL_MODEL.id ? megabytes(USUAL_MODEL.weightBytes) : 'fetches the whole model';
  return (
    <div class="model-loader">
      <p class="row">
        {progress ? (
          <>
            <progress
              value={Number.isNaN(progress.fraction) ? undefined : progress.fraction}
              aria-label="Loading the model"
            />
            <span>{progress.label}</span>
          </>
        ) : (
          <button type="button" onClick={() => picker.current?.click()}>
            Use a folder…
          </button>
        )}
        <button key="go" type="button" class={progress ? '' : 'primary'} onClick={progress ? cancel : () => load(null)}>
          {progress ? 'Cancel' : `Run it on this machine (${size})`}
        </button>
      </p>
      <input
        ref={picker}
        type="file"
        hidden
        {...{ webkitdirectory: true }}
        onChange={({ currentTarget: input }) => {
          const files = [...(input.files ?? [])];
          // Lets the same folder be chosen again once it is mended.
          input.value = '';
          if (files.length > 0) void load(files);
        }}
      />
      <Refusal lines={refusal} />
    </div>
  );
}
