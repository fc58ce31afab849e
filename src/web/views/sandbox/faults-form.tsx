import './faults-form.css';
import type { JSX } from 'preact';
import { FAULT_TIMINGS } from '../../../protocol/faults';
import { valueAt, withValue } from './edits';
import { NumberField, useForm } from './fields';

const LABELS: Record<keyof typeof FAULT_TIMINGS, [fault: string, timing?: string]> = {
  'prefill-rejects': ['Prefill alone rejects it'],
  'lose-transfer': ['Its transfer is lost'],
  disconnect: ['Its client leaves', 'ms after arriving'],
  'slow-transfer': ['Its transfer is slow', 'ms a page'],
  'lose-drain-ack': ['“No more writes” is lost'],
  'release-early': ['Its pages are freed early', 'ms into the reply'],
  'release-twice': ['Its pages are freed twice', 'ms apart'],
  'partial-transfer': ['Only half of its pages land'],
  'fail-send': ['Its send fails, and still lands', 'ms after posting'],
  'register-early': ['It is cached before it is written'],
};

export function FaultsForm({ request }: { request: number }): JSX.Element {
  const { draft, change } = useForm();
  const path = ['requests', request, 'faults'];
  const faults = [valueAt(draft, path) ?? []].flat();
  return (
    <fieldset class="faults">
      <legend>Faults</legend>
      {Object.entries(LABELS).map(([kind, [label, timing]]) => {
        const index = faults.findIndex((fault) => valueAt(fault, ['kind']) === kind);
        const [field, usual] = Object.entries(FAULT_TIMINGS[kind as keyof typeof FAULT_TIMINGS])[0] ?? [];
        const toggle = (): void =>
          change(withValue(draft, path, index < 0 ? [...faults, { kind }] : faults.toSpliced(index, 1)));
        return (
          <div key={kind} class="fields">
            <label>
              <input type="checkbox" checked={index >= 0} onChange={toggle} /> {label} <code class="quiet">{kind}</code>
            </label>
            {index >= 0 && field && timing && (
              <NumberField path={[...path, index, field]} label={timing} placeholder={String(usual)} />
            )}
          </div>
        );
      })}
      {faults.map((fault, index) => {
        const [kind, what, to] = ['kind', 'what', 'to'].map((field) => valueAt(fault, [field]));
        if (kind !== 'lose' && kind !== 'delay') return null;
        return (
          <div key={index} class="fields">
            <label>
              <input
                type="checkbox"
                checked
                onChange={() => change(withValue(draft, path, faults.toSpliced(index, 1)))}
              />{' '}
              {what === 'pages' ? 'A batch of its pages' : `Its “${what}” message${to ? ` to ${to}` : ''}`} is{' '}
              {kind === 'lose' ? 'lost' : 'late'} <code class="quiet">{kind}</code>
            </label>
            {kind === 'delay' && <NumberField path={[...path, index, 'byMs']} label="ms late" />}
          </div>
        );
      })}
    </fieldset>
  );
}
