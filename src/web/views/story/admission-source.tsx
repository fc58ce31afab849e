import './admission-source.css';
import type { JSX } from 'preact';
import { required } from '../../../base/required';
import source from '../../../engine/policy.ts?raw';
import { FactList } from '../../shell/facts';
import type { FigureProps } from './figures';

/** The lines of the function that this lane's engine really calls, cut from the source file. */
export function AdmissionSource({ picture: { config, progress } }: FigureProps): JSX.Element {
  const name = config.rejection === 'at-admission' ? 'fixedCheck' : 'faultyCheck';
  const match = required(new RegExp(`^function ${name}\\([^]*?^}`, 'm').exec(source), name);
  const firstLine = source.slice(0, match.index).split('\n').length;
  const decided = progress.admitted || progress.retired !== null;
  return (
    <div class="source">
      <FactList
        rows={[
          [<code key="f">finishedReason</code>, 'null: the request has not finished'],
          [<code key="p">pendingRejection</code>, progress.refused.prefill ? 'the saved error' : 'null'],
        ]}
      />
      <figure>
        <figcaption>src/engine/policy.ts, line {firstLine}: the code that this lane runs</figcaption>
        <pre>
          {match[0]
            .split('\n')
            .map((line) => (line.includes('return') ? <mark key={line}>{line}</mark> : <span key={line}>{line}</span>))}
        </pre>
      </figure>
      {decided && (
        <p class={`result ${progress.admitted ? 'bad' : 'good'}`}>
          {progress.admitted
            ? '✗ It returns true, so the placeholder goes in.'
            : '✓ It returns false, and the request ends here with the saved error.'}
        </p>
      )}
      <p class="quiet">
        The real engine, SGLang, calls these fields <code>finished_reason</code> and <code>to_finish</code>.{' '}
        {config.rejection === 'at-admission'
          ? 'This fix is in v0.5.21. An earlier one, in v0.5.20, retires the placeholder after it has run.'
          : 'The check follows the account of the provider, Cloudflare. In the source of v0.5.18 the gate compares the length, now 1, with the pool, to the same effect.'}
      </p>
    </div>
  );
}
