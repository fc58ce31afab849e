import './compute.css';
import { createContext, type JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { RunResult } from '../../audit/results';
import { describeBackend } from '../../text/lanes';
import type { ComputeChoice } from '../worker/recording';
import { COMPUTE_CHOICES } from '../worker/recording';
import { storeChoice, storedChoice } from './preferences';

const STORAGE_KEY = 'kv-leak-lab.compute.v1';
const NAMES: Record<ComputeChoice, string> = { auto: 'Auto', webgpu: 'WebGPU', cpu: 'CPU' };

export const ComputeContext = createContext<ComputeChoice>('auto');

export function useComputeChoice(): [ComputeChoice, choose: (choice: ComputeChoice) => void] {
  const [choice, setChoice] = useState(() => storedChoice(STORAGE_KEY, COMPUTE_CHOICES) ?? 'auto');
  return [
    choice,
    (next) => {
      setChoice(next);
      storeChoice(STORAGE_KEY, next);
    },
  ];
}

interface PickerProps {
  result: RunResult | undefined;
  choice: ComputeChoice;
  onChoose(choice: ComputeChoice): void;
}

/** Says what computed the run on show, and why, and lets the user choose. */
export function ComputePicker({ result, choice, onChoose }: PickerProps): JSX.Element {
  return (
    <div class="backend">
      <label for="compute">Compute on</label>
      <select
        id="compute"
        title="Where the simulation runs. Auto takes WebGPU if it answers promptly. The results are the same."
        value={choice}
        onChange={(event) => onChoose(event.currentTarget.value as ComputeChoice)}
      >
        {COMPUTE_CHOICES.map((each) => (
          <option key={each} value={each}>
            {NAMES[each]}
          </option>
        ))}
      </select>
      <span title={result && describeBackend(result)}>
        {result && (result.backend === 'webgpu' ? 'Running on WebGPU' : `Running on the CPU: ${result.backendDetail}`)}
      </span>
    </div>
  );
}
