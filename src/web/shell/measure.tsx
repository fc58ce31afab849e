import './measure.css';
import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { describeProblem } from '../../base/errors';
import type { RunProgress } from '../../run/progress';
import type { Measurement } from '../../tools/measure/measure';
import { agrees, describeMeasurement } from '../../tools/measure/text';
import { lab, startJob } from '../worker/client';
import type { Answer } from '../worker/recording';
import { CopyButton } from './copy-button';

/** It starts when it is shown, and stops when it is closed. */
export function Measure(): JSX.Element {
  const [progress, setProgress] = useState<RunProgress>({ fraction: 0, label: 'Starting' });
  const [answer, setAnswer] = useState<Answer<Measurement>>();
  useEffect(() => {
    const job = startJob(lab.measure, setProgress);
    void job.answer.then(setAnswer);
    return job.cancel;
  }, []);
  return (
    <div class="measure">
      {!answer && (
        <>
          <p>This takes about twenty seconds, or less with no WebGPU. It downloads no model, and sends nothing.</p>
          <progress aria-label="Measuring" value={progress.fraction} />
          <p class="quiet" role="status">
            {progress.label}…
          </p>
        </>
      )}
      {answer && 'problems' in answer && (
        <p class="notice bad" role="alert">
          {answer.problems.map(describeProblem).join(' ')}
        </p>
      )}
      {answer && 'value' in answer && <Result measurement={answer.value} />}
    </div>
  );
}

function Result({ measurement }: { measurement: Measurement }): JSX.Element {
  const [copied, setCopied] = useState('');
  const text = describeMeasurement(measurement);
  return (
    <>
      <Conclusion {...measurement} />
      <pre>
        {text.split(/(?<= {2})(\S.*)/).map((part, index) => (index % 2 ? <span key={index}>{part}</span> : part))}
      </pre>
      {!crossOriginIsolated && (
        <p class="quiet">
          A browser lends more than one thread only to a page that is served for it, as <code>kvlab open</code> does.
        </p>
      )}
      <div class="row">
        <CopyButton noun="results" text={`${text}\n${navigator.userAgent}\n`} onDone={setCopied} />
        <span class="quiet" role="status">
          {copied || 'The copy also names your browser. Nothing was sent.'}
        </span>
      </div>
    </>
  );
}

function Conclusion({ cpu, gpu }: Measurement): JSX.Element {
  if (typeof gpu === 'string')
    return <p>There is no WebGPU here, so the page runs on the CPU, with the same results.</p>;
  if (!agrees(gpu))
    return (
      <p class="notice bad" role="alert">
        <b>WebGPU’s results differ from the CPU’s here.</b> Choose the CPU in Settings, and please report the text
        below.
      </p>
    );
  return (
    <p>
      <b>WebGPU gives the CPU’s results here.</b>{' '}
      {gpu.isSoftware
        ? 'Its adapter is software, so these figures say nothing of a GPU.'
        : `A trained model writes faster on ${gpu.decode > cpu.decode ? 'WebGPU' : 'the CPU'}.`}
    </p>
  );
}
