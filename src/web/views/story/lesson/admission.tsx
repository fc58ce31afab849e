import './admission.css';
import type { JSX } from 'preact';
import { required } from '../../../../base/required';
import source from '../../../../engine/policy.ts?raw';
import type { PartProps } from '../scene';
import { Part } from './part';

/** The request at prefill's gate, and the function that this lane's engine really calls, cut from the source file. */
export function Admission({ picture: { config, progress } }: PartProps): JSX.Element {
  const isFixed = config.rejection === 'at-admission';
  const name = isFixed ? 'fixedCheck' : 'faultyCheck';
  const match = required(new RegExp(`^function ${name}\\([^]*?^}`, 'm').exec(source), name);
  const [faulty = '', added] = required(match[0].match(/return (.*);/), 'return')[1]?.split(' && ') ?? [];
  const decided = progress.admitted || progress.retired !== null;
  return (
    <div class="admission">
      <Part colour="placeholder" name="The placeholder" caption="waits to go in">
        <dl>
          <dt>finishedReason</dt>
          <dd>null: it has not finished</dd>
          <dt class={isFixed ? undefined : 'bad'}>pendingRejection</dt>
          <dd class={isFixed ? undefined : 'bad'}>{progress.refused.prefill ? 'the saved error' : 'null'}</dd>
        </dl>
      </Part>
      <Part colour="prefill" name="Admission" caption="may it go in?">
        <pre>
          return {faulty}
          {added && (
            <>
              {'\n  '}
              <mark>&& {added}</mark>
            </>
          )}
          ;
        </pre>
        <small>
          This run really calls that line, a simpler form of the real engine’s: <code>{name}</code> in
          src/engine/policy.ts.
        </small>
      </Part>
      <p class={`notice result ${decided ? (progress.admitted ? 'bad' : 'good') : 'quiet'}`}>
        {!decided && 'Not asked yet.'}
        {decided &&
          (progress.admitted ? '✗ Let in. The placeholder runs.' : '✓ Stopped. It ends here, with its error.')}
      </p>
    </div>
  );
}
