import type { JSX } from 'preact';
import { capitalise, plural } from '../../../base/format';
import { FULL_KEY_BITS, REJECTIONS, ROUTINGS, TRANSFERS, USUAL_LEASE_MS } from '../../../protocol/config';
import { ROLES, type Role } from '../../../protocol/workers';
import { LIMITS } from '../../../scenario/limits';
import { addWorker, removeWorker, workersIn } from './edits';
import { ChoiceField, Fold, LaneHeadings, NumberField, useForm } from './fields';

const onOrOff = (on: unknown): string => (on ? 'on' : 'off');

/** Each setting, and what leaving it out means. One with no choices is a number. */
const SETTINGS: {
  field: string;
  label: string;
  usual: string;
  choices?: readonly (string | boolean)[];
  name?(choice: unknown): string;
}[] = [
  { field: 'prefixCache', label: 'Prefix cache', usual: 'off', choices: [true, false], name: onOrOff },
  { field: 'cacheKeyBits', label: 'Bits in a key', usual: String(FULL_KEY_BITS) },
  { field: 'hostPoolTokens', label: 'Host tier, in tokens', usual: 'none' },
  { field: 'asyncScheduling', label: 'Async steps', usual: 'off', choices: [true, false], name: onOrOff },
  { field: 'transfer', label: 'Transfer', usual: TRANSFERS[0], choices: TRANSFERS },
  { field: 'leaseMs', label: 'Lease, in ms', usual: String(USUAL_LEASE_MS) },
];

export function FleetForm({ lanes }: { lanes: number[] }): JSX.Element {
  const { draft } = useForm();
  const { prefixCache, hostPoolTokens, transfer, routing = ROUTINGS[0] } = draft.deployment;
  const summary = [
    ROLES.map((role) => workersIn(draft, role).length).join(' + '),
    prefixCache && 'cache',
    prefixCache && hostPoolTokens && 'host tier',
    transfer === 'pull' && 'pull',
  ];
  return (
    <section>
      <Fold
        field={
          /deployment\.(routing|prefixCache|cacheKeyBits|hostPoolTokens|asyncScheduling|transfer|leaseMs|\w+Workers)/
        }
        title={
          <>
            <b>Workers and cache</b> {summary.filter(Boolean).join(', ')}
          </>
        }
      >
        {ROLES.map((role) => (
          <Workers key={role} side={role} />
        ))}
        <div class="fields two">
          {lanes.map((lane) => (
            <ChoiceField
              key={lane}
              path={['lanes', lane, 'deployment', 'routing']}
              label={`Routing of ${draft.lanes[lane]?.name}`}
              placeholder={String(routing)}
              choices={ROUTINGS.filter((each) => each !== routing)}
            />
          ))}
        </div>
        <LaneHeadings kind="sizes" lanes={lanes} first="All lanes" />
        {SETTINGS.map(({ field, label, usual, choices, name }) => (
          <div key={field} class="fields sizes">
            <span aria-hidden="true">{label}</span>
            {[null, ...lanes].map((lane) => {
              const props = {
                path: lane === null ? ['deployment', field] : ['lanes', lane, 'deployment', field],
                label: lane === null ? label : `${label} of ${draft.lanes[lane]?.name}`,
                placeholder: lane === null ? usual : 'same',
                hideLabel: true,
              };
              const others = choices?.filter((choice) => (name ?? String)(choice) !== props.placeholder);
              return others ? (
                <ChoiceField key={lane} {...props} choices={others} name={name} />
              ) : (
                <NumberField key={lane} {...props} />
              );
            })}
          </div>
        ))}
      </Fold>
    </section>
  );
}

function Workers({ side: role }: { side: Role }): JSX.Element {
  const { draft, change } = useForm();
  const workers = workersIn(draft, role);
  const own = draft.lanes.filter((lane) => lane.deployment?.[`${role}Workers`]).map(({ name }) => String(name));
  return (
    <>
      <p class="row">
        <b>{plural(workers.length, `${role} worker`)}</b>
        <button
          type="button"
          aria-label={`Add a ${role} worker`}
          disabled={workers.length >= LIMITS.workers}
          onClick={() => change(addWorker(draft, role))}
        >
          Add
        </button>
      </p>
      {draft.deployment[`${role}Workers`] &&
        workers.map((_, index) => {
          const at = (field: string) => ['deployment', `${role}Workers`, index, field];
          const name = `${role} worker ${index}`;
          return (
            <div key={index} class="fields of-worker">
              <span aria-hidden="true">#{index}</span>
              <NumberField path={at('poolTokens')} label={`Pool of ${name}`} placeholder="usual pool" hideLabel />
              <ChoiceField
                path={at('rejection')}
                label={`Engine of ${name}`}
                placeholder="lane’s engine"
                choices={REJECTIONS}
                hideLabel
              />
              <button
                type="button"
                aria-label={`Remove ${name}`}
                disabled={workers.length === 1}
                onClick={() => change(removeWorker(draft, role, index))}
              >
                ×
              </button>
            </div>
          );
        })}
      {own.length > 0 && (
        <p class="quiet">
          {capitalise(role)} workers are set apart, in the file, for: <bdi>{own.join(', ')}</bdi>.
        </p>
      )}
    </>
  );
}
