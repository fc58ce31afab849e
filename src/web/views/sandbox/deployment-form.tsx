import type { JSX } from 'preact';
import type { LaneResult } from '../../../audit/results';
import { REJECTIONS, type Rejection } from '../../../protocol/config';
import { USUAL_RESERVED_TOKENS } from '../../../protocol/rules';
import { PAGE_SIZES } from '../../../scenario/limits';
import { ENGINE_NAMES } from '../../../text/names';
import { withSglangRules, withValue } from './edits';
import { ChoiceField, LaneHeadings, NumberField, useForm } from './fields';

const SIZES = [
  ['contextTokens', 'Context'],
  ['prefillPoolTokens', 'Prefill pool'],
  ['decodePoolTokens', 'Decode pool'],
  ['pageTokens', 'Page size'],
] as const;

const routerName = (cancels: unknown): string => (cancels === false ? 'waits' : 'cancels');

/** Sizes for all lanes, beside what each lane on show does differently. */
export function DeploymentForm({ lanes, lastRun }: { lanes: number[]; lastRun: readonly LaneResult[] }): JSX.Element {
  const { draft, change } = useForm();
  const nameOf = (lane: number): string => String(draft.lanes[lane]?.name);
  return (
    <section>
      <h2>Engine</h2>
      <div class="fields">
        {lanes.map((lane) => (
          <ChoiceField
            key={lane}
            path={['lanes', lane, 'rejection']}
            label={`Engine of ${nameOf(lane)}`}
            choices={REJECTIONS}
            name={(engine) => `${ENGINE_NAMES[engine as Rejection] ?? 'Unknown'} (${engine})`}
          />
        ))}
      </div>
      <div class="fields two">
        <ChoiceField
          path={['deployment', 'rules']}
          label="Rules for pages"
          placeholder="simple"
          choices={['sglang']}
          onChange={(rules) =>
            change(rules ? withSglangRules(draft, lastRun) : withValue(draft, ['deployment', 'rules'], undefined))
          }
        />
        {draft.deployment.rules === 'sglang' && (
          <NumberField
            path={['deployment', 'reservedDecodeTokens']}
            label="Decode’s reserve"
            placeholder={String(USUAL_RESERVED_TOKENS)}
          />
        )}
      </div>
      {draft.deployment.rules === 'sglang' && (
        <p class="quiet">
          SGLang’s usual reserve (<code>reservedDecodeTokens</code>) is {USUAL_RESERVED_TOKENS}. Choosing these rules
          fits it, and decode’s pool, to your prompts. Under them a late write takes two prefill workers.
        </p>
      )}
      <div class="fields two">
        {lanes.map((lane) => (
          <ChoiceField
            key={lane}
            path={['lanes', lane, 'deployment', 'routerCancels']}
            label={`Router of ${nameOf(lane)}`}
            placeholder={routerName(draft.deployment.routerCancels)}
            choices={[draft.deployment.routerCancels === false]}
            name={routerName}
          />
        ))}
      </div>
      <h2>
        Sizes <small>in tokens</small>
      </h2>
      <LaneHeadings kind="sizes" lanes={lanes} first="All lanes" />
      {SIZES.map(([field, label]) => (
        <div key={field} class="fields sizes">
          <span aria-hidden="true">{label}</span>
          {[null, ...lanes].map((lane) => {
            const props = {
              path: lane === null ? ['deployment', field] : ['lanes', lane, 'deployment', field],
              label: lane === null ? label : `${label} of ${nameOf(lane)}`,
              placeholder: lane === null ? undefined : 'same',
              hideLabel: true,
            };
            return field === 'pageTokens' ? (
              <ChoiceField key={lane} {...props} choices={PAGE_SIZES} />
            ) : (
              <NumberField key={lane} {...props} />
            );
          })}
        </div>
      ))}
      {draft.traffic && (
        <>
          <h2>Generated traffic</h2>
          <div class="fields three">
            <NumberField path={['traffic', 'count']} label="Requests" />
            <NumberField path={['traffic', 'minTokens']} label="Shortest" />
            <NumberField path={['traffic', 'maxTokens']} label="Longest" />
          </div>
        </>
      )}
    </section>
  );
}
