import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { downloadJson } from '../../shell/download';
import { FileButton, Refusal } from '../../shell/file-button';
import type { Run } from '../../stage/use-run';
import { lab } from '../../worker/client';
import { useForm } from './fields';
import { traceFile } from './trace-file';

export function Files({ run }: { run: Run }): JSX.Element {
  const { draft, change } = useForm();
  const [refusal, setRefusal] = useState<{ lines: string[]; draft: unknown } | null>(null);
  const title = String(draft.title ?? '');
  const recording = run.current ? run.playback?.recording : undefined;

  return (
    <>
      <p class="row">
        <FileButton
          label="Open…"
          read={(bytes) => lab.readScenario(bytes)}
          onRead={(scenario) => change(scenario, 'undoable')}
          onRefused={(lines) => setRefusal({ draft, lines })}
        />
        <button type="button" onClick={() => downloadJson(title, '.json', draft, 2)}>
          {run.problems.length > 0 ? 'Save as is' : 'Save'}
        </button>
        <button
          type="button"
          disabled={!recording}
          onClick={() => recording && downloadJson(title, '.trace.json', traceFile(recording))}
        >
          Export trace
        </button>
      </p>
      <Refusal lines={refusal?.draft === draft ? refusal.lines : []} />
    </>
  );
}
