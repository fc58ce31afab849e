import { createContext, type JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { ComputeChoice } from '../worker/recording';
import { COMPUTE_CHOICES } from '../worker/recording';
import type { OnShow } from './on-show';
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

export function describeCompute({ computedOn }: OnShow): string | undefined {
  if (!computedOn) return undefined;
  return computedOn.backend === 'webgpu' ? 'Running on WebGPU' : `Running on the CPU: ${computedOn.backendDetail}`;
}

export function ComputePicker({ onChoose }: { onChoose(choice: ComputeChoice): void }): JSX.Element {
  return (
    <div class="field">
      <label for="compute">Compute on</label>
      <select
        id="compute"
        value={useContext(ComputeContext)}
        onChange={(event) => onChoose(event.currentTarget.value as ComputeChoice)}
      >
        {COMPUTE_CHOICES.map((each) => (
          <option key={each} value={each}>
            {NAMES[each]}
          </option>
        ))}
      </select>
    </div>
  );
}
