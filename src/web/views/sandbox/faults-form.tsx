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

const TARGETS: Record<string, string> = {
  pages: 'A batch of its pages',
  store: 'The store that makes room for it',
  load: 'Its load from the host tier',
};

const HOST_FAULTS = ['store', 'load'].flatMap((what) => [
  { kind: 'delay', what, byMs: 40 },
  { kind: 'lose', what },
]);

export function FaultsForm({ request }: { request: number }): JSX.Element {
  const { draft, change } = useForm();
  const path = ['requests', request, 'faults'];
  const faults: unknown[] = [valueAt(draft, path) ?? []].flat();
  const toggle = (index: number, fault: unknown): void =>
    change(withValue(draft, path, index < 0 ? [...faults, fault] : faults.toSpliced(index, 1)));
  const hasHost = [draft, ...draft.lanes].some(({ deployment }) => deployment?.hostPoolTokens);
  const offered: unknown[] = (hasHost ? HOST_FAULTS : []).map(
    (usual) =>
      faults.find((own) => valueAt(own, ['kind']) === usual.kind && valueAt(own, ['what']) === usual.what) ?? usual,
  );
  return (
    <fieldset class="faults">
      <legend>Faults</legend>
      {Object.entries(LABELS).map(([kind, [label, timing]]) => {
        const index = faults.findIndex((fault) => valueAt(fault, ['kind']) === kind);
        const [field, usual] = Object.entries(FAULT_TIMINGS[kind as keyof typeof FAULT_TIMINGS])[0] ?? [];
        return (
          <div key={kind} class="fields">
            <label>
              <input type="checkbox" checked={index >= 0} onChange={() => toggle(index, { kind })} /> {label}{' '}
              <code class="quiet">{kind}</code>
            </label>
            {index >= 0 && field && timing && (
              <NumberField path={[...path, index, field]} label={timing} placeholder={String(usual)} />
            )}
          </div>
        );
      })}
      {[...offered, ...faults.filter((fault) => !offered.includes(fault))].map((fault, place) => {
        const [kind, what, to] = ['kind', 'what', 'to'].map((field) => valueAt(fault, [field]));
        if (kind !== 'lose' && kind !== 'delay') return null;
        const index = faults.indexOf(fault);
        return (
          <div key={place} class="fields">
            <label>
              <input type="checkbox" checked={index >= 0} onChange={() => toggle(index, fault)} />{' '}
              {TARGETS[String(what)] ?? `Its “${what}” message${to ? ` to ${to}` : ''}`} is{' '}
              {kind === 'lose' ? 'lost' : 'late'} <code class="quiet">{kind}</code>
            </label>
            {kind === 'delay' && index >= 0 && <NumberField path={[...path, index, 'byMs']} label="ms late" />}
          </div>
        );
      })}
    </fieldset>
  );
}
