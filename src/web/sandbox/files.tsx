import type { JSX } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { LIMITS } from '../../scenario/names';
import { describeProblem } from '../../scenario/problems';
import type { Run } from '../hooks/use-run';
import { downloadJson } from '../shell/download';
import { lab } from '../worker/client';
import type { Recording } from '../worker/recording';
import { useForm } from './fields';

export function Files({ run }: { run: Run }): JSX.Element {
  const { draft, change } = useForm();
  const picker = useRef<HTMLInputElement>(null);
  const [refusal, setRefusal] = useState<{ lines: string[]; draft: unknown } | null>(null);
  const title = String(draft.title ?? '');
  const recording = run.current ? run.playback?.recording : undefined;

  const open = async (input: HTMLInputElement): Promise<void> => {
    const file = input.files?.[0];
    if (!file) return;
    // One byte past the limit is enough for the worker to refuse it.
    const answer = await lab.readScenario(new Uint8Array(await file.slice(0, LIMITS.fileBytes + 1).arrayBuffer()));
    // Lets the same file be chosen again once it is mended.
    input.value = '';
    if ('value' in answer) change(answer.value, 'undoable');
    else setRefusal({ draft, lines: [`${file.name} was not opened.`, ...answer.problems.map(describeProblem)] });
  };
  return (
    <>
      <p class="row">
        <button type="button" onClick={() => picker.current?.click()}>
          Open…
        </button>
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
        <input
          ref={picker}
          type="file"
          accept=".json,application/json"
          hidden
          onChange={(event) => open(event.currentTarget)}
        />
      </p>
      {refusal?.draft === draft && (
        <div class="notice bad" role="alert">
          {refusal.lines.map((line) => (
            <p key={line}>{line}</p>
          ))}
        </div>
      )}
    </>
  );
}

function traceFile({ plan, result, lanes }: Recording) {
  return {
    format: 'kv-leak-lab-trace',
    version: 1,
    scenario: plan.scenario,
    requests: plan.requests.map(({ id, tenant, promptTokens }) => ({ id, tenant, promptTokens })),
    lanes: result.lanes.map(({ name, digest }, index) => ({ name, digest, steps: lanes[index]?.steps })),
  };
}
