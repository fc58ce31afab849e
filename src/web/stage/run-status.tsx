import './run-status.css';
import type { JSX } from 'preact';
import { describeProblem } from '../../base/errors';
import type { Run } from './use-run';

/** Floats over the stage while a run is under way, cancelled or refused. */
export function RunStatus({ run }: { run: Run }): JSX.Element | null {
  const [problem] = run.problems;
  const kept = run.playback ? ' This is the last good run.' : '';
  if (problem) {
    return (
      <p class="run-status card bad" role="alert">
        Not run. {describeProblem(problem)}
        {kept}
      </p>
    );
  }
  if (run.cancelled) {
    return (
      <p class="run-status card" role="status">
        Cancelled.{kept}
        <button type="button" onClick={run.retry}>
          Run again
        </button>
      </p>
    );
  }
  if (!run.progress) return null;
  return (
    <p class="run-status card running">
      <progress value={run.progress.fraction} aria-label="Simulating" />
      <span>{run.progress.label}</span>
      <button type="button" onClick={run.cancel}>
        Cancel
      </button>
    </p>
  );
}
