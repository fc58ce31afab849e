import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ScenarioFile } from '../../../scenario/types';
import { downloadJson } from '../../shell/download';
import { FileButton, Refusal } from '../../shell/file-button';
import type { Run } from '../../stage/use-run';
import { lab } from '../../worker/client';
import type { Recording } from '../../worker/recording';
import { useForm } from './fields';

export function Files({ run, onOpen }: { run: Run; onOpen(scenario: ScenarioFile): void }): JSX.Element {
  const { draft } = useForm();
  const [refusal, setRefusal] = useState<{ lines: string[]; draft: unknown } | null>(null);
  const title = String(draft.title ?? '');
  const recording = run.current ? run.playback?.recording : undefined;

  return (
    <>
      <p class="row">
        <FileButton
          label="Open…"
          read={(bytes) => lab.readScenario(bytes)}
          onRead={(scenario) => onOpen(scenario)}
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

/** What Export trace writes. Programs depend on these fields, so a change needs an upgrade step in CHANGELOG.md. */
function traceFile({ plan, result, lanes }: Recording) {
  return {
    format: 'kv-leak-lab-trace',
    version: 1,
    scenario: plan.scenario,
    requests: plan.requests.map(({ id, tenant, promptTokens }) => ({ id, tenant, promptTokens })),
    lanes: result.lanes.map(({ name, digest }, index) => ({
      name,
      digest,
      steps: lanes[index]?.steps,
    })),
  };
}
